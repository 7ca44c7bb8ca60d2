import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memtui.errors import UsageError
from memtui.history.index import Index
from tests.repos import Repo, note

FACTS = [
    "Drinks at the Café Søren.",
    "The project uses PostgreSQL 16.",
    "Tea that is green is best.",
    "Likes green tea in the long afternoons.",
    "她住在东京的郊区。",
    "コーヒーが好きです。",
    'Writes C++ AND "NEAR(x*)" -> often 🔮.',
]


@pytest.fixture
def repo(tmp_path):
    repo = Repo.create(tmp_path / "memory", {"old/kayaks.md": "Once owned a kayak.\n"})
    body = "".join(f"- {fact}\n" for fact in FACTS)
    repo.commit({"old/kayaks.md": None, "green.md": note("Green things", body)}, "tidy\n\nSold the kayak.")
    return repo


@pytest.fixture
def index(repo):
    index = Index(repo.memory)
    list(index.update(repo.head))
    return index


def marked(hit):
    return [hit.text[start:end] for start, end in hit.spans]


def test_what_people_type_is_found_and_marked(index):
    for query, fact, marks in [
        ("CAFE soren", 0, ["Café Søren"]),
        ("postg", 1, ["Postg"]),
        ("postgersql", 1, ["PostgreSQL"]),
        ("16 prject", 1, ["project", "16"]),
        ("gresql", 1, ["PostgreSQL"]),
        ("green tea", 3, ["green tea"]),
        ("东京", 4, ["东京"]),
        ("住在东京的交区", 4, ["住在东京的"]),
        ("ｺｰﾋｰ", 5, ["コーヒー"]),
        ('AND "NEAR(', 6, ["AND", "NEAR"]),
        ("->", 6, ["->"]),
        ("🔮", 6, ["🔮"]),
    ]:
        best = index.search(query, history=False)[0]
        assert (best.text, marked(best)) == (FACTS[fact], marks), query


def test_names_and_descriptions_come_first(index, repo):
    hits = index.search("green", history=False)
    assert [hit.kind for hit in hits] == ["name", "description", "fact", "fact"]
    assert hits[2].commit == repo.head and len(index.search("green", False, limit=2)) == 2


def test_any_word_will_do_and_all_of_them_come_first(index):
    def found(query):
        return [(hit.text, hit.match) for hit in index.search(query) if hit.kind == "fact"]

    assert found("which projects does she use") == [(FACTS[1], "all")]
    assert found("liking teas") == [(FACTS[3], "all"), (FACTS[2], "some")]
    assert found("tea postgresql")[0] == (FACTS[1], "some")  # the rarer word
    assert found("东京的天气怎么样") == [(FACTS[4], "some")]
    assert marked(index.search("drinking whisky")[0]) == ["Drinks"]
    assert found('"green tea" best postgresql') == [(FACTS[3], "some")]
    assert found('"green te"') == found('"tea green"') == found('"gren tea"') == []
    assert index.lives_matching("tea postgresql") == index.lives_matching("liking teas") == []


def test_a_title_that_repeats_the_path_is_left_out(repo):
    repo.commit({"people/ana-silva.md": "# Ana Silva\n## Food\n- Likes figs.\n", "rules.md": "# Never\n- Buy figs.\n"})
    shown = repo.memtui("search", "figs").stdout
    assert shown == "rules.md: Never › Buy figs.\npeople/ana-silva.md: Food › Likes figs.\n"


def test_forgotten_says_where_the_words_are_now(repo):
    repo.commit({"rules.md": "# Never\n- Use sudo.\n"})
    repo.commit({"rules.md": "# Never\n"})
    repo.commit({"rules.md": "# Never\n# Allowed\n- Use sudo.\n"})
    assert "Use sudo.\n    the same words are in rules.md › Allowed\n" in repo.memtui("forgotten").stdout
    places = [each["elsewhere"] for each in repo.json("forgotten")["facts"]]
    assert places == [[{"path": "rules.md", "place": ["Allowed"]}], []]


def test_history_adds_the_past_and_messages(index, repo):
    assert not index.search("kayak", history=False)
    assert {(hit.kind, hit.text, hit.present, hit.commit) for hit in index.search("kayak", history=True)} == {
        ("fact", "Once owned a kayak.", False, repo.head),
        ("name", "old/kayaks.md", False, repo.head),
        ("message", "Sold the kayak.", False, repo.head),
    }


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from('"*:^() \0\udc80tea'), min_size=1).filter(str.strip))
def test_any_text_is_a_query(index, text):
    for hit in index.search(text, history=True):
        assert all(0 <= start < end <= len(hit.text) for start, end in hit.spans)
    assert index.path.exists()


def test_an_empty_query_is_refused(index, repo):
    with pytest.raises(UsageError, match="nothing to look for"):
        index.search(" ", history=False)
    assert "nothing to look for" in repo.memtui("lineage", "", status=2).stderr


def test_the_commands(repo):
    (life,) = repo.json("lineage", "owned", "a", "kayak")
    assert (life["text"], life["present"]) == ("Once owned a kayak.", False)
    last = {"commit": repo.head, "change": "removed", "path": "old/kayaks.md", "reason": "tidy"}
    assert life["events"][-1].items() >= last.items()
    assert [each["text"] for each in repo.json("forgotten")["facts"]] == [life["text"]]
    assert repo.json("search", "kayak") == [] and len(repo.json("search", "kayak", "--history")) == 3
    assert "removed from old/kayaks.md" in repo.memtui("lineage", "kayak").stdout
    assert "old/kayaks.md (the file)" in repo.memtui("forgotten").stdout
    assert repo.memtui("search", "cafe").stdout == "green.md: Drinks at the Café Søren.\n"


def test_a_shallow_clone_says_so_and_can_be_deepened(repo, tmp_path):
    repo.git("clone", "-q", "--depth=1", f"file://{repo.path}", str(tmp_path / "shallow"))
    clone = Repo(tmp_path / "shallow")
    assert "shallow clone" in clone.memtui("lineage", "tea").stderr
    clone.git("fetch", "-q", "--unshallow")
    assert [event["change"] for event in clone.json("lineage", "kayak")[0]["events"]] == ["added", "removed"]
