"""Tells a commit subject that says nothing of what changed, such as a timestamp, "backup" or a list of files.

It is a heuristic. A miss leaves the subject in its row, and a false alarm shows true words in its place.
"""

from functools import cache

from memtui.patterns import lazy_pattern
from memtui.text import fold

_LONGEST = 200
_KEPT = lazy_pattern(r"(?:revert|undo|redo|merge|approve|reject|restore)\b")
"""What these commits did is more than their facts show."""
_SCOPE = lazy_pattern(r"^(\w+)\([^()]*\)")
_PATH = lazy_pattern(r"\S*\w\.[a-z][a-z0-9]{0,4}(?![\w.])")
_MOMENT = lazy_pattern(r"\d:\d\d:\d\d|\d{2}.{0,12}\d{1,2}\D{1,3}\d{1,2}:\d\d|\d{8}[-_t]?\d{4}|\b1\d{9}\b")
_DATE = lazy_pattern(r"\d{4}\W?\d\d\W?\d\d|\d\d?[-./]\d\d?[-./]\d{2}|\d{4}[-./年년] ?\d|\d:\d\d")
_ZONE = lazy_pattern(r"(?:(?<=\d)|(?<=\d [ap]m)) \(?(?:[a-z]+ ){1,4}time\)?$")
_NUMBERED = lazy_pattern(r"[a-z0-9]*\d[a-z0-9]*")
_WORD = lazy_pattern(r"[^\W\d_]+")
_UNSPACED = lazy_pattern(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}")

_ROUTINE = """
auto automatic automated autosave autosync autocommit autobackup backup sync synced snapshot checkpoint heartbeat wip
periodic scheduled cron hourly daily nightly weekly
automatisch automatische automatisches sicherung datensicherung synchronisierung automatique sauvegarde synchronisation
automatico automatica respaldo sincronizacion sincronizacao salvataggio sincronizzazione automatyczna kopia yedek
авто автосохранение автоматическое бэкап бекап резервная резервное синхронизация 자동 백업 동기화
"""
_EMPTY = """
update updates updated updating change changes changed edit edits edited add adds added delete deleted remove rename
write save saved commit push upload uploaded create modify modified fix fixes feat chore docs misc minor small stuff
morning evening night tmp temp
progress work more some latest new manual local end session state memory memories note notes file files folder
workspace vault data log logs content reflection stage all block no message empty now is it as my the a an and of to
from at on in for via utc gmt am pm mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec
monday tuesday wednesday thursday friday saturday sunday
january february march april june july august september october november december
aktualisierung aktualisiert aktualisieren anderung anderungen notizen stand vom von und der
mise jour maj modification modifications memoire du de des la le et
actualizacion actualizar actualizado cambios memoria notas copia seguridad del y
atualizacao atualizar alteracoes do da e aggiornamento aggiorna modifiche di bijgewerkt wijzigingen
aktualizacja zmiany zapasowa guncelleme uppdatering paivitys cap nhat pembaruan
обновление обновить изменения правки памяти память копия копирование от оновлення
업데이트 수정 저장 메모리 커밋 년 월 일
"""
# Like the text that it is used on, this is folded, so its kana have no voicing marks.
_UNSPACED_EMPTY = lazy_pattern(
    "自[动動]|[备備]份|同步|同期|更新|保存|提交|快照|修改|修正|[变變変]更|[记記][忆憶]|定[时時期]|每日|文件|日常"
    "|ハックアッフ|コミット|メモリ|[年月日のを]"
)


@cache
def _words(listed: str) -> frozenset[str]:
    return frozenset(_WORD.findall(fold(listed)))


def says_nothing(subject: str) -> bool:
    """In any language, a few words beside a timestamp are a program's. Without one, the words must be known."""
    if len(subject) > _LONGEST or _KEPT.match(text := fold(subject)):
        return False
    rest = _NUMBERED.sub(" ", _PATH.sub(" ", _SCOPE.sub(r"\1", _ZONE.sub("", text) if _DATE.search(text) else text)))
    if not rest.isascii():
        rest = _UNSPACED.sub(r" \g<0> ", _UNSPACED_EMPTY.sub(" ", rest))
    words, routine = _WORD.findall(rest), _words(_ROUTINE)
    own = sum(word not in routine and word not in _words(_EMPTY) for word in words)
    if own == 0 or own > 3:
        return own == 0
    is_dated, is_routine = bool(_DATE.search(text)), not routine.isdisjoint(words)
    if _MOMENT.search(text) or words[0] == "auto" or (is_dated and is_routine):
        return True
    return own == 1 and (is_dated or words[0] in routine)
