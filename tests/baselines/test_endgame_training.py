"""`start`: training on an endgame, and NashConv in the log."""

import json
import time

import pytest

from hearts_baselines.ppo import PPOConfig
from hearts_baselines.run import evaluator
from hearts_baselines.run.budget import Stopwatch
from hearts_baselines.run.logfile import read_log
from hearts_env import Endgame, Game, exploitability
from tests.baselines.trainers import TINY_FLAGS, assert_resumes_exactly, hearts, train

CURVE = {"start": "two-tricks", "evaluations": 1, "curve_deals": 4}


@pytest.fixture(autouse=True)
def no_picture(monkeypatch):
    monkeypatch.setattr("hearts_baselines.run.run.draw_run", lambda *_: None)


def own_endgame(seed):
    game = Game("omnibus", seed=seed, direction="hold")
    for _ in range(44):
        game.play(game.legal_cards()[0])
    return Endgame(game)


def test_the_command_trains_records_and_resumes_on_an_endgame(tmp_path):
    flags = "train", "--out", tmp_path, "--deals=4"
    curve = "--set=evaluations=1", "--set=curve_deals=4"
    assert hearts(*flags, *TINY_FLAGS, *curve, "--start=two-tricks", "--steps=128").exit_code == 0
    assert json.loads((tmp_path / "config.json").read_text())["start"] == "two-tricks-v0"
    assert (
        'the run has "two-tricks-v0"' in hearts(*flags, "--resume", "--start=three-tricks").stderr
    )
    shown = hearts(*flags, "--resume", "--steps=256").stdout
    exact = exploitability(tmp_path / "policy.safetensors", "two-tricks").nash_conv
    assert read_log(tmp_path / "log.csv")[-1]["nash_conv"] == pytest.approx(exact, rel=1e-5)
    assert f"NashConv: {exact:.4f}" in shown
    assert "two-tricks-v0" in shown


def test_every_decision_is_in_the_endgame(tiny, tmp_path):
    played = []

    def opponent(view):
        played.append(view.plays)
        return view.legal[0]

    train(tiny(start=(endgame := own_endgame(0)), against=opponent), tmp_path)
    assert len(played) > 100
    assert {plays[:44] for plays in played} == {endgame.plays}
    with pytest.raises(ValueError, match=r"Cannot resume .* with start="):
        train(tiny(start=own_endgame(1), against=opponent), tmp_path, resume=True)


def test_a_run_on_an_endgame_resumes_exactly(tiny, tmp_path, monkeypatch):
    assert_resumes_exactly(tiny(start="two-tricks", round_updates=3), tmp_path, monkeypatch, "mmd")


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_the_curve_can_measure_the_policy_that_draws(workers, tiny, tmp_path):
    checkpoint = train(tiny(**CURVE, curve_temperature=1, workers=workers), tmp_path)
    exact = exploitability(f"{checkpoint}:temperature=1", "two-tricks").nash_conv
    assert read_log(tmp_path / "log.csv")[-1]["nash_conv"] == pytest.approx(exact, rel=1e-5)


def test_finding_nash_conv_is_not_charged_to_the_budget(tiny, tmp_path, monkeypatch):
    hours = []
    monkeypatch.setattr(Stopwatch, "_now", lambda _: time.perf_counter() + 3600 * len(hours))
    monkeypatch.setattr(
        evaluator, "exploitability", lambda *given: hours.append(1) or exploitability(*given)
    )
    train(tiny(**CURVE, steps=384, minutes=30), tmp_path)
    assert (len(hours), len(read_log(tmp_path / "log.csv"))) == (2, 3)


def test_a_network_with_memory_trains_without_nash_conv(tiny, tmp_path, capsys):
    train(tiny(**CURVE, network="gru"), tmp_path)
    assert "The log will have no NashConv" in capsys.readouterr().err
    last = read_log(tmp_path / "log.csv")[-1]
    assert ("edge_expert-v1" in last, "nash_conv" in last) == (True, False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"start": "two-trick"}, "Did you mean 'two-tricks"),
        ({"start": "expert"}, "use --start-from"),
        ({"episode": "match"}, "cannot be used with a match"),
        ({"mix": {"omnibus": 0.5}}, "cannot be used with a mix"),
        ({"rules": "omnibus"}, "The rules of two-tricks-v0 are"),
    ],
)
def test_what_does_not_fit_an_endgame_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        PPOConfig(steps=1, **{"start": "two-tricks"} | settings)
