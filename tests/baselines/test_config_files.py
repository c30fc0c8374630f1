"""`--config` and `Config.load`."""

import json

import pytest

from hearts_baselines.dqn import DQNConfig
from hearts_baselines.ppo import PPOConfig
from hearts_baselines.run.logfile import read_log
from hearts_baselines.stored import read_config
from tests.baselines.networks import Plain
from tests.baselines.trainers import hearts, train

TOML = """# A short run.
method = "dqn"
steps = 256
against = "advanced"
width = 16
tables = 16
horizon = 8
evaluations = 0

[mix]
omnibus = 0.25
"""


def test_a_runs_own_config_repeats_it_and_flags_win(tmp_path):
    (tmp_path / "a.toml").write_text(TOML)
    for config, out, *flags in [
        ("a.toml", "a"),
        ("a/config.json", "b"),
        ("a.toml", "c", "--seed=1"),
    ]:
        given = "--config", tmp_path / config, "--out", tmp_path / out
        result = hearts("train", "--deals=0", *given, *flags)
        assert result.exit_code == 0, result.output
    train(vars(DQNConfig.load(tmp_path / "a/config.json")), tmp_path / "d", "dqn")
    a, b, c, d = ((tmp_path / name / "policy.safetensors").read_bytes() for name in "abcd")
    assert a == b == d != c
    assert read_config(tmp_path / "a/config.json")["against"] == "advanced-v1"


def test_a_budget_that_is_given_replaces_both_of_the_files(tmp_path):
    (file := tmp_path / "a.toml").write_text(TOML.replace("steps = 256", "minutes = 1e-9"))
    assert DQNConfig.load(file, steps=384).minutes is None
    assert DQNConfig.load(file, seed=1).minutes == 1e-9
    hearts("train", "--config", file, "--steps=384", "--deals=0", "--out", tmp_path / "run")
    assert len(read_log(tmp_path / "run/log.csv")) == 3


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-8", "\r\n")])
@pytest.mark.parametrize("name", ["a.toml", "a.JSON"])
def test_a_byte_order_mark_or_crlf_does_not_matter(name, encoding, newline, tmp_path):
    (clean := tmp_path / "clean.toml").write_text(TOML)
    text = TOML if name == "a.toml" else json.dumps(read_config(clean), indent=2)
    (tmp_path / name).write_text(text, encoding, newline=newline)
    assert DQNConfig.load(tmp_path / name, seed=3) == DQNConfig.load(clean, seed=3)


def test_a_bare_name_in_the_config_of_an_earlier_release_means_its_first_version(trained, tmp_path):
    settings = read_config(trained.with_name("config.json")) | {"against": "advanced"}
    (tmp_path / "config.json").write_text(json.dumps(settings))
    assert PPOConfig.load(tmp_path / "config.json").against == "advanced-v0"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", "steps = 1\nlearning_rat = 1", "Did you mean 'learning_rate'"),
        ("a.toml", "steps = ", "is not TOML in UTF-8: .*line 1|end of document"),
        ("a.json", "[1]", "must give settings by name"),
        ("a.json", "[" * 100_000, "is not JSON"),
        ("a.toml", 'method = "dqn"', "is for the method 'dqn', and not for PPOConfig"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_refused_with_the_cause(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        PPOConfig.load(tmp_path / name)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("method", "trap:train"),
        ("network", "trap:Net"),
        ("encoder", "trap:encode"),
        ("against", "pool:random=1,trap:play=1"),
        ("then", ["random", "trap:play"]),
        ("start_from", "a.safetensors:network=trap:Net"),
    ],
)
def test_a_name_in_a_file_is_never_imported(setting, value, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "trap.py").write_text("import pytest\npytest.fail('Imported.')")
    (file := tmp_path / "a.json").write_text(json.dumps({"steps": 1, setting: value}))
    refused = hearts("train", "--config", file, "--out", tmp_path / "run")
    assert f"give --{setting.replace('_', '-')} again" in refused.stderr
    with pytest.raises(ValueError, match=r"never imported|is for the method"):
        PPOConfig.load(file)


def test_code_that_is_given_again_is_used(tmp_path):
    (file := tmp_path / "a.toml").write_text('steps = 1\nnetwork = "elsewhere:Net"')
    assert PPOConfig.load(file, network=Plain).network is Plain
