import shutil

from click.testing import CliRunner

from tools import tune_bots


def test_tuning_one_part_moves_its_weights_and_no_others(monkeypatch, tmp_path):
    before = tune_bots.read_weights(0)
    shutil.copy(tune_bots.WEIGHTS_FILES[0], tmp_path / "weights.toml")
    monkeypatch.setattr(tune_bots, "WEIGHTS_FILES", [tmp_path / "weights.toml"])
    monkeypatch.setattr(tune_bots, "TRIALS_A_STEP", 2)
    command = "intermediate-v0 --part jack --against self=1 --steps 1 --nudge 1 --rate 0.5"
    assert CliRunner().invoke(tune_bots.main, command, catch_exceptions=False).exit_code == 0
    after = tune_bots.read_weights(0)
    assert after["intermediate"].pop("jack") != before["intermediate"].pop("jack")
    assert after == before
