"""Learns the note model's weights from the examples beside this file, and says how it does on unseen ones.

The examples are invented, and model-labelled. Each SET.plain.txt has notes that an owner would wave through, and each
SET.weighty.txt has notes that the owner must see first. No example of `make eval` belongs here.
"""

from collections import Counter
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memtui.review.note_model import BIAS, PLAIN, WEIGHTS, WEIGHTY, features

_FAINT = 0.05
"""A lesser weight is stored only for a word or a stem, since that makes it known."""


def _fit(matrix: csr_matrix, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Logistic regression, in which a feature that leans to one class is freer to take a large weight."""
    weighty, plain = (1 + np.asarray(matrix[chosen].sum(0))[0] for chosen in (labels, ~labels))
    scale = 0.3 + np.abs(np.log(weighty / weighty.sum() / (plain / plain.sum())))
    model = LogisticRegression(C=0.3, max_iter=1000).fit(csr_matrix(matrix.multiply(scale)), labels)
    return model.coef_[0] * scale, model.intercept_[0]


def main() -> None:
    files = sorted(Path(__file__).parent.glob("*.txt"))
    rows = [(*file.name.split(".")[:2], line) for file in files for line in file.read_text("utf-8").splitlines()]
    sets, labels = np.array([name for name, _, _ in rows]), np.array([kind == "weighty" for _, kind, _ in rows])
    found = [features(line) for _, _, line in rows]
    counts = Counter(each for note in found for each in note)
    vectorizer = DictVectorizer()
    common = ({each: 1 for each in note if counts[each] > 1 or " " not in each} for note in found)
    matrix = csr_matrix(vectorizer.fit_transform(common))

    # Each English set is scored by a model that saw none of it. Another language has one set, so that is cut up.
    english = sorted({name for name in sets if name.startswith("en-")})
    folds = np.array([english.index(name) if name in english else at % len(english) for at, name in enumerate(sets)])
    scores = np.zeros(len(rows))
    for unseen in (folds == fold for fold in range(len(english))):
        weights, bias = _fit(matrix[~unseen], labels[~unseen])
        scores[unseen] = matrix[unseen] @ weights + bias
    for name, chosen in (("English", np.isin(sets, english)), ("Other", ~np.isin(sets, english))):
        for kind, each in (("plain", scores[chosen & ~labels]), ("weighty", scores[chosen & labels])):
            shares = f"{(each <= PLAIN).mean():.1%} score as plain, {(each >= WEIGHTY).mean():.1%} as weighty"
            print(f"{name}, {len(each):,} {kind} notes: {shares}")

    weights, bias = _fit(matrix, labels)
    named = [(BIAS, bias), *zip(vectorizer.feature_names_, weights, strict=True)]
    kept = (f"{name}\t{weight:.2f}\n" for name, weight in named if " " not in name or abs(weight) >= _FAINT)
    WEIGHTS.write_text("".join(kept), "utf-8")


main()
