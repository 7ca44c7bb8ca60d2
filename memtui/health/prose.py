"""How rules read prose: which facts speak of the present, and which words carry their meaning."""

import re
from collections.abc import Iterator
from functools import lru_cache

from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind

MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t(?:ember)?)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
DATE = re.compile(
    rf"(?<!\d)20\d\d[-/]\d\d(?:[-/]\d\d)?(?!\d)|\b{MONTH}\.? \d{{1,4}}(?:st|nd|rd|th)?\b|\b\d{{1,2}} {MONTH}\b"
)
OPEN = re.compile(
    r"(?i)\b(?:in[ -]progress|wip|pending|awaiting|not (?:yet )?started|blocked|to-?do|under review|still open|underway"
    r"|next(?= =|[=:)]| is\b| slice| step| up\b|$)|in arbeit|ausstehend|noch offen|en cours|en attente|à faire"
    r"|pendiente|en curso|pendente|em andamento|in corso|в работе)\b"
    r"|[⏳🚧]|[进進]行中|待[办辦做]|(?<=[,，;；])\s?待|未完成|未[开開]始|未着手|[対對]応中|진행 ?중"
)
"""Words and signs of work that is not finished."""
DONE = re.compile(
    r"(?i)(?<!of )\b(?:done|merged|completed?|finished|shipped|resolved|fixed|closed|erledigt|abgeschlossen|terminée?"
    r"|completad[oa]|terminad[oa]|hecho|conclu[ií]d[oa]|feito|completat[oa]|готово|сделано)\b(?!-|:\w)"
    r"|[✅✔]|(?<!未)完成|已(?:合[并併]|修[复復]|解[决決]|上[线線])|完了|완료"
)
_LOG_PATH = re.compile(
    r"(?i)20\d\d-?\d\d-?\d\d|20\d\d[-/](?:w?\d\d)\b"
    r"|(?:^|[/_-])(?:archived?|archives|journal|diary|logs?|changelog|history|transcripts?|sessions)(?:/|\.\w+$)"
)
_LOG_HEADING = re.compile(r"(?i)\b(?:log|changelog|history|archived?|examples?|templates?)\b")
_ENTRY = re.compile(rf"[\W_]*(?:On )?(?:{DATE.pattern})(?:, 20\d\d)?(?:[ T]\d\d:\d\d\w*)?[*_\])]* ?[:,—–|\])-]")
_LONGEST_STAMP = 200
_STATEMENTS = (Kind.ITEM, Kind.SEQUEL, Kind.SENTENCE, Kind.ROW, Kind.ENTRY)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+(?:['’.:/@_-][^\W_]+)*[+#%]*|[<>=≤≥$£€]")
_FILLER = {
    *("a", "an", "the", "is", "are", "be", "to", "of", "in", "on", "at", "for", "with", "and", "that", "this", "it"),
    *("its", "their", "his", "her", "as", "by", "also", "any", "all", "very", "really", "just", "please", "do", "does"),
    *("has", "have"),
}


@lru_cache(1 << 14)
def is_record(path: str) -> bool:
    """Whether the file tells what was so at the time, and not what is so now."""
    return bool(_LOG_PATH.search(path))


def statements(document: Document, with_description: bool = False) -> Iterator[Fact]:
    """The prose facts that are not entries of a log."""
    logs: set[int] = set()  # where the headings of logs start, and those under them
    in_log, kinds = False, (*_STATEMENTS, Kind.DESCRIPTION) if with_description else _STATEMENTS
    for fact in document.facts if document.is_prose else ():
        if fact.kind is Kind.HEADING:
            is_log = DATE.search(fact.text) or _LOG_HEADING.search(fact.text)
            if in_log := bool(is_log or (fact.parent and fact.parent.start in logs)):
                logs.add(fact.start)
        elif fact.kind in kinds and not (in_log or _ENTRY.match((fact.item or fact).text, 0, _LONGEST_STAMP)):
            yield fact


def content_words(text: str) -> list[str]:
    """Without case, markup, filler or a final s."""
    return [word.removesuffix("s") or word for word in _WORD.findall(text.lower()) if word not in _FILLER]
