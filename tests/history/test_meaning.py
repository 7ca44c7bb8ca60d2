"""Search by meaning. All but the last test use a model of a few words, which is made here."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from memtui.history.meaning.model import Model
from memtui.history.meaning.vectors import Encoder
from memtui.service import search
from memtui.state.config import Config
from memtui.state.storage import cache_folder
from tests.changes.helpers import USER
from tests.repos import Repo, memtui
from tests.ui.driver import running

DOG, BIKE = "Has a greyhound called Biscuit.", "Cycles to the office."
SENSES = {"[UNK]": None, "[CLS]": None, "dog": 0, "greyhound": 0, "commute": 1, "cycles": 1, "tea": 2}


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "memory", {"user.md": f"- {DOG}\n- {BIKE}\n- Drinks tea.\n"})


@pytest.fixture
def model():
    """It has no layers, so a text's vector is the mean of its words'."""
    (folder := Model.chosen(Config()).folder).mkdir(parents=True)
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(SENSES)}, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.save(folder / "tokenizer.json")
    words = np.zeros((len(SENSES), 8), np.float32)
    for row, sense in zip(words, SENSES.values(), strict=True):
        if sense is not None:
            row[2 * sense : 2 * sense + 2] = 1, -1
    weights = {
        "word_embeddings.weight": words,
        "position_embeddings.weight": np.zeros((128, 8), np.float32),
        "token_type_embeddings.weight": np.zeros((1, 8), np.float32),
        "LayerNorm.weight": np.ones(8, np.float32),
        "LayerNorm.bias": np.array([0] * 7 + [0.01], np.float32),
    }
    save_file({f"embeddings.{name}": each for name, each in weights.items()}, folder / "model.safetensors")
    shape = {"hidden_size": 8, "num_hidden_layers": 0, "num_attention_heads": 1, "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps({"model_type": "bert", "hidden_act": "gelu", **shape}))
    return folder


def found(repo, *words):
    return [(hit["text"], hit["match"]) for hit in repo.json("search", *words)]


def vector_files():
    return list(cache_folder().glob("index/*.vectors"))


def test_meaning_follows_the_words_and_only_in_search(repo, model):
    repo.commit({"vet.md": "The dog needs a jab.\n"})
    assert found(repo, "dog") == [("The dog needs a jab.", "all"), (DOG, "meaning")]
    assert found(repo, '"dog"') == [("The dog needs a jab.", "all")]
    assert found(repo, "commute \udc80") == [(BIKE, "meaning")]
    assert repo.json("lineage", "commute") == []


def test_only_new_texts_are_read_and_a_damaged_store_is_made_again(repo, model, monkeypatch):
    found(repo, "dog")
    repo.commit({"user.md": f"- {DOG}\n- Cycles on Sundays.\n", "copy.md": f"{DOG}\n"})
    read, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: read.extend(texts) or encode(self, texts))
    assert found(repo, "commute") == [("Cycles on Sundays.", "meaning")]
    assert "Cycles on Sundays." in read and DOG not in read
    vector_files()[0].write_bytes(b"damaged" * 999)
    assert found(repo, "dog") == [(DOG, "meaning")] * 2


def test_a_plain_search_says_how_much_it_left_unread(repo, model, monkeypatch):
    monkeypatch.setattr(search, "BRIEF_SECONDS", -1)
    assert "only 0 of 3 facts" in repo.memtui("search", "dog").stderr
    assert found(repo, "--meaning", "dog") == found(repo, "dog") == [(DOG, "meaning")]


def test_vectors_are_private_and_erased_and_the_model_stays(repo, model, configure):
    configure(USER)
    found(repo, "dog")
    assert [file.stat().st_mode & 0o777 for file in vector_files()] == [0o600]
    assert repo.json("erase", "greyhound", "--yes")["still_stored"] == []
    assert not vector_files()
    assert found(repo, "dog") == [] and found(repo, "commute") == [(BIKE, "meaning")]


def test_a_folder_of_ones_own_and_what_can_be_wrong_with_it(repo, model, configure, tmp_path):
    own = model.rename(tmp_path / "own")
    configure(f"[search]\nmodel_folder = '{own}'\n")
    assert found(repo, "dog") == [(DOG, "meaning")]
    for damage, cause in [
        (lambda: (own / "model.safetensors").write_bytes(b"cut"), "cannot use the model in"),
        ((own / "tokenizer.json").unlink, "has no tokenizer.json"),
    ]:
        damage()
        assert cause in repo.memtui("search", "--meaning", "tea", status=1).stderr
        done = repo.memtui("search", "tea")
        assert cause in done.stderr and "Drinks tea." in done.stdout


def test_without_the_network_or_the_extra(repo, monkeypatch):
    assert "MEMTUI_OFFLINE" in repo.memtui("search", "--meaning", "tea", status=1).stderr
    monkeypatch.setattr("memtui.history.meaning.model.find_spec", lambda name: None)
    assert "memtui[meaning]" in repo.memtui("search", "--meaning", "tea", status=1).stderr
    assert repo.memtui("search", "tea").stderr == ""
    env = {"MEMTUI_OFFLINE": "0", "HF_HUB_OFFLINE": "1"}  # The library then fails at once, where it would retry.
    assert "cannot fetch" in memtui("-C", repo.path, "search", "--meaning", "tea", status=1, env=env).stderr


async def test_the_app_searches_by_meaning_and_keeps_up(repo, model):
    async with running(repo.path, size=(80, 24)) as ui:
        await ui.burst("/", *"dog")
        await ui.sees(DOG, "close in meaning", "none has all the words")
        repo.commit({"vet.md": "The greyhound limps.\n"})
        await ui.sees("The greyhound limps.")


@pytest.mark.model
def test_the_real_model_is_fetched_once_and_then_works_offline(repo):
    done = memtui("-C", repo.path, "search", "--meaning", "which pet", env={"MEMTUI_OFFLINE": "0"})
    assert "Fetching" in done.stderr and done.stdout.startswith(f"user.md: {DOG}\n")
    assert found(repo, "how does she commute")[0] == (BIKE, "meaning")
    # As the model's ONNX export gives it.
    one, other = Encoder(Model.chosen(Config()).folder).encode([DOG, "which pet"])
    assert one @ other == pytest.approx(0.4127, abs=0.002)
