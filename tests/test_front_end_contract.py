from scripts.front_end_contract import FrontEndContract


def test_a_front_end_may_read_values_but_not_reach_git_or_the_stored_state(tmp_path):
    faulty = ["change.opened.repo", "opened.log", "chosen_memory().head()", "work(feed.index.search)", "draft.write(x)"]
    fine = ["session.memory.branch", "session.layout.attribute(commit)", "line.add(text)", "actions.drafts"]
    (file := tmp_path / "view.py").write_text("\n".join([*faulty, *fine]))
    contract = FrontEndContract("front ends", {}, {"front_ends": [], "core": []})
    assert sorted(line for line, _ in contract._faults(file)) == [1, 2, 3, 4, 5]
