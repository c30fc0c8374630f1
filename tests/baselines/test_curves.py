import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

from hearts_baselines import curves
from tests.baselines.trainers import train


def run(folder, edges, **settings):
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(settings))
    rows = [f"{steps},{edge},0.5" for steps, edge in edges.items()]
    (folder / "log.csv").write_text("\n".join(["steps,edge_expert,margin_expert", *rows]))
    return folder


def test_seeds_of_one_setting_become_a_mean_and_a_band(tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, _: figures.append(figure))
    runs = [
        run(tmp_path / "ppo/0", {10: -9, 100: -4, 200: -2}, seed=0, method="ppo"),
        run(tmp_path / "dqn", {100: -6, 200: -5}, seed=0, method="dqn"),
        run(tmp_path / "ppo/1", {50: -3, 150: -1, 250: -1}, seed=1, method="ppo"),
        run(tmp_path / "again", {100: -1}, seed=0, method="dqn"),
    ]
    curves.draw_curves(tmp_path / "curves.png", runs)
    labels = [text.get_text() for text in figures[0].legends[0].get_texts()]
    assert labels == [
        "ppo/0 and 1 more: mean and range over seeds",
        "dqn: 95% interval",
        "again: 95% interval",
    ]
    panel = figures[0].axes[-1]
    assert panel.get_title() == "against expert-v0"  # which a bare name in a log means
    assert panel.lines[0].get_xydata().tolist() == [[100, -3], [200, -1.5]]
    bands = [{*map(tuple, band.get_paths()[0].vertices)} for band in panel.collections[:2]]
    assert bands[0] == {(100, -4), (100, -2), (200, -2), (200, -1)}
    assert bands[1] == {(100, -6.5), (100, -5.5), (200, -5.5), (200, -4.5)}


def test_each_version_of_an_opponent_has_a_panel_of_its_own(tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, _: figures.append(figure))
    (tmp_path / "log.csv").write_text("steps,edge_expert,edge_expert-v1\n1,-3,\n2,,-5\n")
    curves.draw_curves(tmp_path / "curves.png", [tmp_path])
    drawn = {panel.get_title(): panel.lines[0].get_xydata().tolist() for panel in figures[0].axes}
    assert drawn == {"against expert-v0": [[1, -3]], "against expert-v1": [[2, -5]]}


def test_nash_conv_has_a_panel_and_a_scale_of_its_own(tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, _: figures.append(figure))
    (tmp_path / "log.csv").write_text("steps,edge_expert,nash_conv\n1,-3,8\n2,,\n3,-1,2\n")
    curves.draw_curves(tmp_path / "curves.png", [tmp_path])
    exact, edge = figures[0].axes
    assert exact.get_title() == "NashConv"
    assert exact.lines[0].get_xydata().tolist() == [[1, 8], [3, 2]]
    assert edge.get_ylim()[0] < exact.get_ylim()[0] == 0


@pytest.mark.parametrize(("edges", "status"), [({100: -4}, 0), ({}, 1)])
def test_the_command_draws_a_run_or_says_that_it_has_no_log(edges, status, tmp_path):
    picture = tmp_path / "curves.png"
    result = CliRunner().invoke(curves.main, [str(picture), str(run(tmp_path / "a", edges))])
    assert (result.exit_code, picture.exists()) == (status, not status)
    assert ("no evaluations to draw" in result.output) == bool(status)


def test_a_seed_that_was_never_evaluated_does_not_blank_the_line(trained, tmp_path):
    with pytest.raises(ValueError, match="no evaluations to draw"):
        curves.draw_curves(tmp_path / "curves.png", [trained.parent])


def test_a_run_is_drawn_from_its_state(tmp_path):
    state = Path(__file__).with_name("data") / "state-version-2.safetensors"
    shutil.copy(state, tmp_path / "state.safetensors")
    curves.draw_curves(tmp_path / "curves.png", [tmp_path])
    assert (tmp_path / "curves.png").exists()


def test_each_seed_is_measured_on_deals_of_its_own(tiny, tmp_path, monkeypatch):
    seeds = []
    measure = "hearts_baselines.run.evaluator.against_ladder"
    monkeypatch.setattr(measure, lambda policy, config, deals, seed: seeds.append(seed) or {})
    monkeypatch.setattr(Figure, "savefig", lambda *_: None)
    for seed in range(2):
        train(tiny(seed=seed, evaluations=2), tmp_path / str(seed))
    assert seeds[0] != seeds[-1]
    assert len(set(seeds)) == 2
