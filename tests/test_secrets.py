"""Plants secrets all over the demo, drives every command and screen, and looks for them in all that comes out."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import click
import pytest

from memtui import wording
from memtui.cli import catalog
from memtui.demo import build_demo, story
from memtui.masking import MASKER, masked, masked_data
from memtui.memory.secrets import find_secrets
from memtui.state.person import remember_person
from memtui.state.storage import cache_folder, data_folder
from tests.repos import Repo, invoke, memtui, note
from tests.ui.driver import running
from tests.ui.scenes import NOW, PERSON, SCENES, add_remote

LABELLED, SHORT, BY_HEADING, BY_COLUMN = "qzTulip4821wv", "xq7!zj", "vjOtter-93-kzq", "Zx9*Heron*q4k"
IN_URL, IN_SETTING, KEY_LINE = "kq83Badgerzv", "wq5Stoat77xz", "MIIEvQzq7" + "Kx9Vw3Jz" * 6
KEY = "-".join(("sk", "ant", "Jq4Zx8Vk" * 5))
SECRETS = (LABELLED, SHORT, BY_HEADING, BY_COLUMN, IN_URL, IN_SETTING, KEY)
VAULT = f"""\
- The router's password: {LABELLED}
- The till's password is `{SHORT}`.
- The database is at postgres://shop:{IN_URL}@db.internal/shop

| Service | Password |
|---|---|
| Post | {BY_COLUMN} |

```
SMTP_PASS={IN_SETTING}
-----BEGIN RSA PRIVATE KEY-----
{KEY_LINE}
-----END RSA PRIVATE KEY-----
```

## Passwords

- Gate: {BY_HEADING}

## Refunds

"""
PIECES = {each[at : at + 6] for each in (*SECRETS, KEY_LINE) for at in range(4 * (each == KEY), len(each) - 5)}


def leaks(text):
    return sorted(piece for piece in PIECES if piece in text)


def planted(data, key=""):
    """The story with a bare secret at the end of each sentence and subject. Only one file says what they are."""
    if isinstance(data, dict):
        return {name: planted(value, name) for name, value in data.items()}
    if isinstance(data, list):
        return [planted(each) for each in data]
    if not isinstance(data, str) or "frost-alarm" in key:  # that file has a tight limit
        return data
    text = re.sub(r"(?m)(\w+)\.$", lambda end: f"{end[1]} {SECRETS[len(end[1]) % len(SECRETS)]}.", data)
    text = text.replace("- The market card reader uses", f"{VAULT}- The market card reader uses")
    return f"{text} {LABELLED}" if key == "subject" else text


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder, read = tmp_path_factory.mktemp("planted"), story.read_data
    with (
        patch("memtui.demo.story.read_data", lambda name: planted(read(name))),
        patch("memtui.demo.store.read_data", lambda name: planted(read(name))),
    ):
        build_demo(folder / "scene" / "demo", NOW)
    scratch = {"HOME": str(folder), "XDG_CACHE_HOME": str(folder), "XDG_DATA_HOME": str(folder / "data")}
    memtui("-C", folder / "scene" / "demo", "search", "orchard", cwd=folder, env=scratch)  # one index for all
    return (folder / "scene").rename(folder / "original")


@pytest.fixture
def demo(original, monkeypatch):
    monkeypatch.setattr(wording, "now", NOW.timestamp)
    shutil.rmtree(place := original.with_name("scene"), ignore_errors=True)
    shutil.copytree(original.with_name("memtui") / "index", cache_folder() / "index")
    (Path.home() / ".hermes" / "memories").mkdir(parents=True)
    MASKER.reset()
    return Repo(shutil.copytree(original, place) / "demo")


def run(repo, *args, **options):
    """As a new process would, which knows no secret yet."""
    MASKER.reset()
    done = repo.memtui(*args, **options)
    return done.stdout + done.stderr


def own_messages(repo):
    logs = [json.loads(file.read_text())["operations"] for file in data_folder().rglob("operations.json")]
    titles = [entry[key] for log in logs for entry in log for key in ("title", "reason")]
    return repo.git("log", "--all", "--grep=^Memtui-", "--format=%B") + "\n".join(titles)


WHY = f"-m 'because of {BY_HEADING}'"
FAILS = f"sh -c 'echo \"- Use {LABELLED}.\" >> system/rules.md; printf qzTul; echo ip4821wv; exit 1'"
# A command's name, and then its arguments. `!N` is its exit status, and `{name}` comes from `lookup`.
STORIES = {
    "reading": f"""
        agents; ls; log; log --grep {LABELLED}; show HEAD; show {{vault}}; !2 show {LABELLED}; !2 log -n {KEY}
        export --html page.html; export --html bare.html --no-history; compare HEAD~20; growth; doctor; status
        search router; search {LABELLED} --history; lineage router; forgotten; fates {{defrag}}
        transcript {{reflection}}; !1 check; fit 3000 --dry-run; review list; review show {{pending}}; gate status
        !1 bisect --good HEAD~3 -- false; completion bash; demo --no-open other; !2 open; !1 track
    """,
    "changing": f"""
        move --out system/rules.md {WHY}; undo; redo; undo; mv system/rules.md system/{LABELLED}.md; ls; undo
        !1 lock system/rules.md; !1 unlock system/rules.md; unpack system/project; undo; rm system/persona.md; undo
        forget "router's password"; recall "router's password"; !1 forget {BY_HEADING}
        replace Tulip48 x --dry-run; replace {SHORT} gone; revert HEAD; restore HEAD~1 {WHY}
        new system/more.md --from - --description 'About {LABELLED}'; edit system/rules.md --from - --dry-run; ops
    """,
    "deciding": f"""
        pin "router's password"; pin; unpin "router's password"; confirm "router's password"
        refusals; !2 refusals --lift none; review older --dry-run
        dismiss {{finding}}; dismiss {{finding}} --undo; !2 fix {{finding}}; fix {{finding}} 1 --dry-run
        review approve {{pending}} --on-conflict take; review reject {{pending}}; review revert --since 3d --dry-run
        branch {LABELLED}; branch; rm system/persona.md --branch {LABELLED}; merge {LABELLED}; sync
        gate on; gate off; integrate letta; integrate claude-code; integrate hermes; integrate openclaw
        integrate codex
    """,
    "running": f"""
        !1 propose {WHY} -- {FAILS}; runs list; runs show {{run}}; !1 runs cancel {{run}}; !1 runs retry {{run}}
        runs submit {{run}}; !1 propose {WHY} -- {FAILS}; runs discard {{run}}; task defrag --dry-run
        audit --dry-run; !1 audit --answer -
    """,
}
TESTED_ELSEWHERE = {"prompt", "erase"}


def steps(text):
    for step in re.split(r"\n|; (?!printf|echo|exit)", text):
        if words := shlex.split(step):
            yield (int(words[0][1:]), words[1:]) if words[0].startswith("!") else (0, words)


def lookup(repo, name):
    return {
        "vault": lambda: repo.git("log", "-1", "--format=%H", "-SThe router"),
        "defrag": lambda: repo.json("log", "--tag", "defrag")[0]["id"],
        "reflection": lambda: next(each["id"] for each in repo.json("log") if each["transcript"]),
        "pending": lambda: next(each["id"] for each in repo.json("review", "list") if each["state"] == "pending"),
        "run": lambda: repo.json("runs", "list")[0]["id"],
    }[name]()


def commands():
    for name in catalog.MODULES:
        command = catalog.load(name)
        inner = command.commands if isinstance(command, click.Group) else {"": command}
        yield from ((f"{name} {sub}".strip(), each) for sub, each in inner.items() if not each.hidden)


def test_every_command_is_driven_and_can_show_secrets():
    driven = {" ".join(words[:count]) for text in STORIES.values() for _, words in steps(text) for count in (1, 2)}
    assert {name for name, _ in commands()} - driven - TESTED_ELSEWHERE == set()
    assert [name for name, _ in commands() if "--show-secrets" not in invoke(*name.split(), "--help").stdout] == []


@pytest.mark.parametrize("as_json", [False, True], ids=["text", "json"])
@pytest.mark.parametrize("name", STORIES)
def test_no_command_lets_a_secret_out(demo, home, configure, name, as_json):
    remember_person(PERSON)
    configure('[tasks]\ncommand = ["true"]\n')
    for agent in (".hermes/memories", ".openclaw", ".codex"):
        (home / agent).mkdir(parents=True, exist_ok=True)
    (home / ".openclaw/openclaw.json").write_text("{}")
    add_remote(demo)
    finding = next(each["id"] for each in demo.json("check", status=1)["findings"] if each["rule"] == "secret")
    with_json = {name for name, each in commands() if any("--json" in option.opts for option in each.params)}
    said = ""
    for status, words in steps(STORIES[name].replace("{finding}", finding)):
        words = [lookup(demo, word[1:-1]) if word.startswith("{") else word for word in words]
        for count in (1, 2):
            words[count:count] = ["--json"] * (as_json and " ".join(words[:count]) in with_json)
        said += (output := run(demo, *words, status=status, input=note("More", f"- Try {LABELLED}.\n")))
        assert not leaks(output), words
    assert "••••" in said or r"\u2022" in said
    assert [line for line in own_messages(demo).splitlines() if leaks(line)] == []
    assert not leaks("".join(file.read_text() for file in (*home.glob("*.html"), *cache_folder().glob("masks/*"))))
    assert not demo.git("grep", "-l", "••", "HEAD", check=False)


@pytest.mark.parametrize("name", SCENES)
async def test_no_screen_lets_a_secret_out(demo, name, monkeypatch):
    monkeypatch.setattr("memtui.ui.review.view._REACTION_SECONDS", 0)
    SCENES[name].prepare(demo)
    MASKER.reset()
    async with running(demo.path) as driver:
        settle, seen = driver.settle, [driver.text]

        async def settle_and_look():
            await settle()
            seen.extend([driver.text, *driver.notices])

        driver.settle = settle_and_look
        await SCENES[name].play(driver)
        await driver.pilot.resize_terminal(80, 24)
        await driver.settle()
    assert not [text for text in seen if leaks(text)]
    assert any("••••" in text for text in seen)
    assert [line for line in own_messages(demo).splitlines() if leaks(line)] == []


@pytest.fixture
def keys(v1):
    remember_person(PERSON)
    v1.commit({"system/keys.md": note("Keys", VAULT)})
    return v1


async def test_a_key_shows_secrets_and_the_editor_saves_no_mask(keys):
    async with running(keys.path, size=(120, 70)) as driver:
        await driver.press("question_mark")
        await driver.sees("Show or mask secrets")
        await driver.press("escape")
        await driver.select("system/keys")
        for opening in ("v", "v", "e"):
            await driver.press(opening)
            assert "router" in driver.text and not leaks(driver.text)
            await driver.press("ctrl+r")
            assert LABELLED in driver.text and KEY_LINE[:20] in driver.text
            await driver.press("ctrl+r")
            assert not leaks(driver.text)
        await driver.press(*["down"] * 3, "end")
        await driver.type(" (upstairs)")
        await driver.press("ctrl+s", "enter")
    assert keys.read("system/keys.md") == note("Keys", VAULT.replace(LABELLED, f"{LABELLED} (upstairs)"))


def test_secrets_show_when_asked_for_but_never_in_a_message(keys):
    assert LABELLED in run(keys, "--show-secrets", "show") and LABELLED in run(keys, "show", "--show-secrets")
    assert LABELLED in run(keys, "prompt") and LABELLED in run(keys, "prompt", "--json")
    assert LABELLED in run(keys, "replace", LABELLED, "Newt55zq", "--show-secrets")
    assert keys.git("log", "-1", "--format=%s") == f"Replace '{'•' * 13}' with '{'•' * 8}' in 1 place"


@pytest.mark.parametrize("secret", [LABELLED, KEY])
def test_a_section_is_not_named_after_a_secret_in_its_heading(keys, secret):
    keys.commit({"system/net.md": note("Net", f"- It is fast.\n\n## Router {secret}\n\n- Restart it on Mondays.\n")})
    run(keys, "move", "system/net.md", "--section", f"Router {secret}", "--out", "--show-secrets")
    assert not leaks(keys.git("log", "-1", "--name-only"))
    assert keys.read("reference/router.md").startswith("---\ndescription: Router\n---\n")


def test_a_mask_that_was_printed_cannot_be_written_back(keys):
    text = "".join(f"- {fact['text']}\n" for fact in keys.json("show")["facts"] if "router" in fact["text"])
    assert "--show-secrets" in run(keys, "edit", "system/keys.md", "--from", "-", input=note("Keys", text), status=1)
    assert keys.read("system/keys.md") == note("Keys", VAULT)


def test_a_secret_is_known_by_its_earlier_wording_even_with_a_damaged_cache(keys):
    run(keys, "ls")
    keys.commit({"system/keys.md": note("Keys", "- The password: Vole31zq\n")})
    keys.commit({"system/keys.md": note(f"Try {LABELLED}", "Log in with Vole31zq.\n")}, "Use Vole31zq")
    for damage in (None, None, "[1", '["", [], 3]'):
        for file in cache_folder().glob("masks/*") if damage else ():
            file.write_text(damage)
        said = run(keys, "ls") + run(keys, "log")
        assert "Use ••••••••" in said and not leaks(said)


def test_settings_that_share_a_line_of_a_private_file_are_masked(v1):
    netrc, data = "machine mail login ana password otter\n", '{"mail": {"refresh": "heron", "n": 1}}\n'
    v1.commit({".netrc": netrc, "credentials.json": data})
    said = run(v1, "show")
    assert "machine mail" in said and "refresh" in said and not re.findall("otter|heron", said)


@pytest.mark.parametrize("options", [(), ("--no-history",)])
def test_a_page_leaves_out_private_and_ignored_files(v1, home, options):
    private = {".env": "MAIL=otter\n", "app/.env.local": "A=heron\n", "diary/may.md": "- Saw a stoat [[nowhere]].\n"}
    v1.commit({**private, "old.env": "B=badger\n"})
    v1.commit({".gitignore": "diary/\n", "old.env": None, ".env": "MAIL=weasel\n"})
    assert "hold credentials or are ignored" in run(v1, "export", "--html", "page.html", "--show-secrets", *options)
    page = (home / "page.html").read_text()
    assert "green tea" in page and not re.findall("otter|heron|stoat|badger|weasel", page)


@pytest.mark.parametrize(
    "text",
    [
        "password: «sunshine»",
        "- **Password:** «hunter2» (guest network)",
        "The wifi password for the shop is «Cider2024!».",
        'passphrase = "«correct horse battery»"',
        '{"api_key": "«a81b2c3d9e»"}',
        "export STRIPE_SECRET=«otter-pond-reed»",
        "Authorization: Bearer «a81b2c3d9ea81b2c3d9e»",
        "https://a.test/?token=«a81b2c3d9e»&page=2",
        "https://a.test/?password=«Tulip48&Rose21»&page=2 https://a.test/?password=«Ab&Rose4821»",
        "https://a.test/?password=«tulip4821»&{rest} DB_PASSWORD=«Tulip48&rose=21»",
        "A_API_KEY=*** A_BASE_URL=https://a.test/v4 B_TOKEN=«a81b2c3d9e»",
        "redis://:«s3same»@cache/0",
        "PIN: «4821»",
        "密码：«tulip4821»",
        "| Password | «tulip4821» |",
        "- Passwords\n  - «tulip4821»\n  - user: ana1990\n- Room b2c3d4",
        "Credentials:\n- Shop: `«tulip4821»`\n\nRoom\n- b2c3d4",
        "Das Passwort für den Router ist «tulip4821». Le mot de passe du wifi est «tulip4822».",
        "La contraseña es «tulip4821». A senha do banco é «tulip4822». Hasło: «tulip4823»",
        "Пароль от сервера: «tulip4821», токен: «a81b2c3d9e»",
        "数据库密码是«tulip4821»，パスワードは«tulip4822»です 비밀번호는 «tulip4823»입니다",
        "- Password — «tulip4821»\n- Changed the password to «tulip4822»\n<password>«tulip4823»</password>",
        "Use `«tulip4821»` as the password. «tulip4822» is the admin password.",
        "Login: ana / «tulip4821»",
        "Gmail app password: «qzvk wpxr jtmn bdlf»",
        "Password: «2024summer»\nPassword: «k9(Xv<2m!pQ»\nPassword: «%Xk29vv1»",
        "postgres://app:«p@ss4821»@db/x smtp://ana@shop.test:«tulip4821»@mail amqp://app:«ab/c4821»@mq",
        "root:«tulip4821»@tcp(db:3306)/x https://«a81b2c3d9ea81b2c3d9ea81b2c3d9e»@git.test/a",
        "mysql -u root -p«tulip4821» shop; sshpass -p '«tulip 4822»' ssh a; curl -u ana:«tulip4823» a.test",
        "Authorization: Basic «YW5hOnR1bGlwNDgyMQ==»",
        "mysql -u root -p shop; docker run --name mysql -p3306:3306 a; curl -u ana:$PASS a.test; login: ana / email",
        "http://localhost:3000/@ana https://a.test:8080?to=a@b.test git+ssh://git@a.test:org/repo2@v1",
        "Send the password to user123. Pass the token to worker-01-east.",
        "First pass: gpt-4o-mini. The token is o200k_base. The password is argon2id-hashed. Password: TODO",
        "password = getpass(prompt), token = env['TOKEN2'], password: z.string().min(8), api key: sk-<key2>",
        "The password is stored in the vault. Password: required. Password: see notes/keys.md",
        "password: $DB_PASSWORD, token: ${TOKEN}, secret: op://vault/item, api key: ~/.config/key2",
        "max_tokens: 4096, token budget: 20k, PASS: test_login2, key: agent-11111111-2222-4333-8444-555555555555",
        "## Token usage\n- claude-3-5-sonnet\n\nkey: 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_what_is_masked(text):
    assert masked(re.sub("[«»]", "", text)) == re.sub("«(.*?)»", lambda secret: "•" * len(secret[1]), text)


@pytest.mark.parametrize(
    "opening, length",
    [("AKIA", 16), ("ghp_", 36), ("glpat-", 20), ("sk_live_", 24), ("AIza", 35), ("hf_", 34), ("xoxb-12-34-", 24)],
)
def test_what_health_finds_is_masked(opening, length):
    text = f"Use {opening}{('Q7Z4' * 10)[:length]} there."
    assert find_secrets(text) and "Q7Z4" not in masked(text)


@pytest.mark.parametrize("count", [2, 150])
def test_a_known_secret_is_masked_alone_and_cut_short(count):
    secrets = [f"{number:03}abcdefgh7" for number in range(count)]
    *_, alone, cut = masked_data([*(f"password: {each}" for each in secrets), " ".join(secrets), "001abcd… …defgh7"])
    assert (alone, cut) == (" ".join(["•" * 12] * count), "•••••••… …••••••")


def test_masking_loads_no_rules(keys):
    code = f"from tests.repos import *; invoke('-C', {str(keys.path)!r}, 'show'); exit('detect_secrets' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1]).returncode == 0
