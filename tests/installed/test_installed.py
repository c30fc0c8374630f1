"""An installed package, used from outside the checkout. `.ci/wheel` copies this out and runs it."""

import contextlib
import importlib.util
import json
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import golden
import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import hearts_env

HEARTS = str(Path(sys.executable).with_name("hearts"))
NO_PASS = '{"pass_cycle":["hold"]}'


def hearts(line):
    return subprocess.run([HEARTS, *line.split()], capture_output=True, text=True)


def edge(line):
    run = hearts(f"eval {line} --deals 100 --json")
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)["edge"]


def test_core_is_the_installed_copy():
    assert "site-packages" in hearts_env.__file__


def test_core_runs_the_environments():
    api_test(hearts_env.hearts_v0.env())
    env = gymnasium.make("hearts_env:Hearts-v0", opponents="random").unwrapped
    check_env(env, skip_render_check=True)  # pictures need the viz extra
    envs = gymnasium.make_vec("hearts_env:Hearts-v0", 4, opponents="random")
    seen, _ = envs.reset(seed=0)
    assert envs.step(seen["action_mask"].argmax(axis=1))[0] in envs.observation_space


def test_core_evaluates():
    assert edge("beginner --against random") > 3


def test_core_checks_the_records_that_it_writes(tmp_path):
    edge(f"beginner --against random --record {tmp_path}/hands.jsonl.gz")
    assert "400 valid" in hearts(f"check {tmp_path}/hands.jsonl.gz").stdout


def decisions_in_generated(path):
    run = hearts(f"generate beginner --hands 8 --out {path} --rules {NO_PASS}")
    assert run.returncode == 0, run.stderr
    return sum(len(batch.action) for batch in hearts_env.Dataset(path).batches(100))


def test_core_streams_the_hands_that_it_generates(tmp_path):
    assert decisions_in_generated(tmp_path / "hands.jsonl") == 8 * 52


def test_core_solves_an_endgame():
    found = hearts_env.exploitability("random", "two-tricks")
    assert found.nash_conv == pytest.approx(3.7185, abs=1e-4)


def test_core_reports(tmp_path):
    run = hearts(f"report beginner --deals 20 --out {tmp_path}")
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "report.svg").exists()


def test_core_plays_the_golden_trajectories():
    pinned = json.loads(Path("golden.json").read_text())
    assert {name: case() for name, case in golden.cases().items()} == pinned


@pytest.mark.parametrize(
    ("line", "extra"),
    [
        ("eval own-version-1.onnx", "onnx"),
        ("export expert a.onnx", "train"),
        ("train --out run", "train"),
        ("exploit advanced --minutes 1", "train"),
        ("play", "play"),
        ("generate random --hands 1 --out a.parquet", "parquet"),
    ],
)
def test_without_extras_a_command_names_the_one_it_needs(line, extra):
    assert not importlib.util.find_spec("torch")
    run = hearts(line)
    assert run.returncode == 1
    assert f"[{extra}]" in run.stderr
    assert "Traceback" not in run.stderr


def test_without_extras_the_expert_plays():
    assert not importlib.util.find_spec("torch")
    assert edge("expert --against beginner") > 2


def test_with_onnx_a_file_plays():
    assert not importlib.util.find_spec("torch")
    assert edge("own-version-1.onnx --against own-version-1.onnx") == 0


def test_with_parquet_generated_hands_stream(tmp_path):
    assert decisions_in_generated(tmp_path / "hands.parquet") == 8 * 52


def test_with_train_a_run_leaves_a_policy(tmp_path):
    run = hearts(f"train --against random --steps 200000 --out {tmp_path}/run")
    assert run.returncode == 0, run.stderr
    assert edge(f"{tmp_path}/run/policy.safetensors --against random") > 2


def test_with_both_extras_an_export_plays_as_its_checkpoint(tmp_path):
    run = hearts(f"export expert {tmp_path}/expert.onnx")
    assert run.returncode == 0, run.stderr
    assert edge(f"{tmp_path}/expert.onnx --against expert") == pytest.approx(0, abs=0.1)


def test_with_play_the_page_is_served():
    command = [HEARTS, "play", "--no-browser", "--port", "0"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **output) as server, contextlib.ExitStack() as stack:
        stack.callback(server.terminate)
        links = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
        address = next(link for link in links if link)[0]
        fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        script = re.search(r'src="/?([^"]+\.js)"', fetch(address).read().decode())[1]
        assert b"import" in fetch(f"{address}/{script}").read()
