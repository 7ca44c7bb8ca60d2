from pathlib import Path

from memtui.state.config import Config, config_path, load_config


def test_a_config_with_every_released_key_still_opens(configure):
    """Only ever add to this file: users have ones like it."""
    configure((Path(__file__).parent / "format1" / "config.toml").read_text("utf-8"))
    config = load_config()
    assert len(config.rules_off) == 14
    assert config == Config(
        theme="memtui-light",
        encoding="o200k_base",
        vocabulary_folder=config_path().with_name("vocabularies"),
        vocabulary_url="https://mirror.invalid/encodings",
        budgets={"notes": 8000},
        keys={"quit": "q,ctrl+q"},
        name="Ana",
        email="ana@example.com",
        task_command=("claude", "-p"),
        task_seconds=600,
        rules_off=config.rules_off,
        contexts={"notes": ("core/*",)},
        plain_context=("MEMORY.md",),
    )
