"""How rules read prose: which facts speak of the present, and which words carry their meaning."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.patterns import lazy_pattern

MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t(?:ember)?)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
DATE = lazy_pattern(
    rf"(?<!\d)20\d\d[-/]\d\d(?:[-/]\d\d)?(?!\d)|\b{MONTH}\.? \d{{1,4}}(?:st|nd|rd|th)?\b|\b\d{{1,2}} {MONTH}\b"
)
NUMBERS = {
    word: n for n, word in enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 2)
}
_TODO = (
    r"(?:to-?do(?=[*_]*:)|(?-i:TO-?DO)"
    r"|(?<!, )(?<!/)(?<!\ba )(?<!\bthe )(?<!\band )(?<!\bor )to-?do"
    r"(?!-| (?!(?:after|before|by|for|in|on|since|until)\b)[a-z]))"
    r"(?!/|\.\w|, \w+,)"
)
"""As a status. In a list of words, after an article or before another noun, it is the name of a thing."""
OPEN = lazy_pattern(
    r"(?i)\b(?:in[ -]progress|wip|pending|awaiting|not (?:yet )?started|blocked|under review|still open|underway"
    rf"|{_TODO}"
    r"|(?<!the )next(?= =|[=:)]| is\b| slice| step| session| up\b| [A-Z]{1,3}-?\d|\W{0,2}$)"
    r"|in arbeit|ausstehend|noch offen|en cours|en attente|à faire"
    r"|pendiente|en curso|pendente|em andamento|in corso|в работе|bezig|kesken|w toku|devam ediyor)\b"
    r"|[⏳🚧]|[进進]行中|待[办辦做]|(?:(?<=[,，;；(（])|(?<= -))\s?待|未完成|未[开開]始|未着手|[対對]応中|진행 ?중"
)
"""Words and signs of work that is not finished."""
DONE = lazy_pattern(
    r"(?i)(?<!of )\b(?:done|merged|completed?|finished|shipped|resolved|fixed|closed|erledigt|abgeschlossen|terminée?"
    r"|completad[oa]|terminad[oa]|hecho|conclu[ií]d[oa]|feito|completat[oa]|готово"
    r"|сделано|afgerond|klaar|valmis|zrobione|tamamlandı|selesai)\b(?!-|:\w)"
    r"|[✅✔]|(?<!未)完成|已(?:合[并併]|修[复復]|解[决決]|上[线線])|完了|완료"
)
_LOG_PATH = lazy_pattern(
    r"(?i)20\d\d-?\d\d-?\d\d|20\d\d[-/](?:w?\d\d)\b"
    r"|(?:^|[/_-])(?:archived?|archives|journal|diary|logs?|changelog|history|transcripts?|sessions)(?:/|\.\w+$)"
)
_DOCUMENT_PATH = lazy_pattern(
    r"(?i)(?:^|[/_ -])(?:reports?|drafts?|templates?|examples?|samples?"
    r"|raw|outputs?|results|summary|backups?)"
    r"(?:[/_ .-]|$)|(?:^|/)\.|[报報]告|模板|摘要"
)
_TRACKER_PATH = lazy_pattern(
    r"(?i)(?:^|[/_-])(?:to-?dos?|tasks?|status|state|progress|backlog|active\w*|current|session|priorities|goals"
    r"|projects?|pending|tracker|reminders|appointments|calendar|schedule)(?:[_-][^/]*)?\.md$"
    r"|(?:^|/)(?:(?:memory|user|human|now|handoff|tools)\.md|projects/[^/]*)$|(?:待[办辦]|任[务務]|[进進]度)[^/]*$"
)
_LOG_HEADING = lazy_pattern(r"(?i)\b(?:log|changelog|history|archived?|examples?|templates?)\b")
_DAY_HEADING = lazy_pattern(rf"[\W_]*(?:(?:Session|Update|Notes|Week of|\w+day)\W+)?(?:{DATE.pattern})")
_ENTRY = lazy_pattern(rf"[\W_]*(?:On )?(?:{DATE.pattern})(?:, 20\d\d)?(?:[ T]\d\d:\d\d\w*)?[*_\])]* ?[:,—–|\])-]")
_LONGEST_STAMP = 200
_STATEMENTS = (Kind.ITEM, Kind.SEQUEL, Kind.SENTENCE, Kind.ROW, Kind.ENTRY, Kind.DESCRIPTION)
_WORD = lazy_pattern(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+(?:['’.:/@_-][^\W_]+)*[+#%]*|[<>=≤≥$£€]")
_FILLER = {
    *("a", "an", "the", "is", "are", "be", "to", "of", "in", "on", "at", "for", "with", "and", "that", "this", "it"),
    *("its", "their", "his", "her", "as", "by", "also", "any", "all", "very", "really", "just", "please", "do", "does"),
    *("has", "have"),
}


@lru_cache(1 << 14)
def is_record(path: str) -> bool:
    """Whether the file tells what was so at the time, and not what is so now."""
    return bool(_LOG_PATH.search(path))


@lru_cache(1 << 14)
def is_document(path: str) -> bool:
    """Whether the file is something that the agent made or collected, such as a report, and not its own notes."""
    return bool(_DOCUMENT_PATH.search(path))


@lru_cache(1 << 14)
def is_tracker(path: str) -> bool:
    """Whether the file's name says that it keeps track of work, and so is meant to be up to date."""
    return bool(_TRACKER_PATH.search(path))


def word_test(pattern: str) -> Callable[[str], bool]:
    """Whether any word of a text holds the pattern, in lower case. Words recur, so this is a quick first sieve."""
    compiled = lazy_pattern(pattern)
    holds = lru_cache(1 << 14)(lambda word: bool(compiled.search(word.lower())))
    return lambda text: any(map(holds, text.split()))


def is_log_heading(text: str) -> bool:
    return bool(_DAY_HEADING.match(text) or _LOG_HEADING.search(text))


def statements(document: Document, with_description: bool = False, with_stamped: bool = False) -> Iterator[Fact]:
    """The prose facts that are not entries of a log. A stamped heading names a subject, and then a date."""
    facts = _statements(document, with_stamped)
    return iter(facts) if with_description else (fact for fact in facts if fact.kind is not Kind.DESCRIPTION)


@lru_cache(2)
def _statements(document: Document, with_stamped: bool) -> list[Fact]:
    """Several rules ask for those of one document in turn."""
    logs: set[int] = set()  # where the headings of logs start, and those under them
    in_log, found = False, []
    for fact in document.facts if document.is_prose else ():
        if fact.kind is Kind.HEADING:
            is_log = is_log_heading(fact.text) or (not with_stamped and DATE.search(fact.text))
            if in_log := bool(is_log or (fact.parent and fact.parent.start in logs)):
                logs.add(fact.start)
        elif fact.kind in _STATEMENTS and not (in_log or _ENTRY.match((fact.item or fact).text, 0, _LONGEST_STAMP)):
            found.append(fact)
    return found


def content_words(text: str) -> list[str]:
    """Without case, markup, filler or a final s."""
    return [word.removesuffix("s") or word for word in _WORD.findall(text.lower()) if word not in _FILLER]
