import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from hearts_baselines.run.logfile import read_log
from tests.baselines.trainers import TINY_FLAGS as TINY
from tests.baselines.trainers import hearts


def test_train_then_resume_then_evaluate(tmp_path):
    first = hearts("train", "--minutes", 0.002, "--out", tmp_path, "--deals", 4, *TINY)
    assert first.exit_code == 0, first.output
    assert all(level in first.stdout for level in ("beginner-v0", "advanced-v1", "expert-v1"))
    assert "environment" in first.stderr
    steps = int(read_log(tmp_path / "log.csv")[-1]["steps"]) + 128
    resumed = hearts("train", "--resume", "--steps", steps, "--out", tmp_path, "--deals", 0)
    assert (resumed.exit_code, resumed.stdout) == (0, "")
    assert read_log(tmp_path / "log.csv")[-1]["steps"] == steps
    measured = hearts("eval", tmp_path / "policy.safetensors", "--deals", 4, "--json")
    assert json.loads(measured.stdout)["deals"] == 4


def test_bad_rules_are_refused_as_in_any_command(tmp_path):
    result = hearts("train", "--steps=1", "--rules=omnibuss", "--out", tmp_path / "run")
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "Did you mean 'omnibus'" in result.stderr


def test_the_command_line_loads_no_pytorch():
    program = "import sys, hearts_env.cli; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_closing_table_says_who_was_trained_under_other_rules(tmp_path):
    rules = '--rules={"moon": "off", "must_break_hearts": false}'
    closing = hearts("train", "--steps=1", rules, "--deals=2", "--out", tmp_path, *TINY).stdout
    assert closing.count("expert-v1 was trained under other rules") == 1


def test_a_run_takes_the_network_of_the_checkpoint_that_it_starts_from(tmp_path):
    brief, first = ["train", "--steps", 1, "--deals", 0, "--out"], tmp_path / "first"
    hearts(*brief, first, "--network", "mlp", "--encoder", "history", *TINY)
    again = hearts(*brief, tmp_path, "--start-from", first / "policy.safetensors", *TINY[1:])
    assert again.exit_code == 0, again.output
    config = json.loads((tmp_path / "config.json").read_text())
    assert (config["network"], config["encoder"], config["width"]) == ("mlp", "history", 16)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give the run a budget"),
        ("--minutes nan", "minutes must be a number"),
        ("--minutes 0", "more than 0"),
        ("--resume", "no run to resume"),
        ("--steps 1 --against leage", "Did you mean 'league'"),
        ("--steps 1 --then advnced", "Did you mean 'advanced'"),
        ("--minutes 1 --then nowhere.safetensors", "no checkpoint at"),
        ("--steps 1 --against pool:past=-1", "weight of 'past' must be a number"),
        ("--steps 1 --against pool:past=1,past=2", "names 'past' twice"),
        ("--steps 1 --start-from agent.onnx", "can only be played"),
        ("--steps 1 --against pool:past=0", "cannot be empty"),
        ("--steps 1 --against league --set snapshots=0", "snapshots must be a whole number"),
        ("--steps 1 --network mpl", "Did you mean 'mlp'"),
        ("--steps 1 --network nowhere:Net", "Cannot load 'nowhere:Net'"),
        ("--steps 1 --network builtins:str", "must be a torch.nn.Module"),
        ("--steps 1 --set rules=omnibuss", "Did you mean 'omnibus'"),
        ("--steps 1 --set widht=64", "Did you mean 'width'"),
        ("--steps 1 --set width", "NAME=VALUE"),
        ("--steps 1 --set width=20", "multiple of 16"),
        ("--steps 1 --set learning_rate=fast", "learning_rate must be a number"),
        ("--steps 1 --set horizon=100000000", "GiB of memory"),
        ("--steps 1 --method dqn --set clip=0.1", "Unknown dqn setting 'clip'"),
        ("--steps 1 --network mlp --encoder token", "Did you mean 'tokens'"),
        ("--steps 1 --encoder compact", "reads the cards encoder only"),
        ("--steps 1 --start-from beginner", "beginner-v0 is not a saved network"),
        ("--steps 1 --encoder history", "reads the cards encoder only"),
        ("--steps 1 --network sequence --encoder compact", "encoder of integers"),
        ("--steps 1 --reward win --dense", "dense"),
        ("--steps 1 --device cuda:99", "Cannot use cuda:99"),
        ("--steps 1 --start-from nowhere", "no such file"),
        ("--steps 1 --start-from expert --network mlp", "needs its network=cards"),
        ("--steps 1 --set start_from=3", "must be a path"),
        ("--steps 1 --set keep=0", "keep must be more than 0"),
        ("--steps 1 --set win_bonus=-1", "win_bonus must be a number"),
        ("--steps 1 --set device=0", "Unknown device"),
        ("--steps 1 --workers 0", "workers must be a whole number"),
        ("--steps 1 --workers 1000000", "GiB of memory"),
        ("--steps 1 --device tpu", "Unknown device"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(arguments, message, tmp_path):
    result = hearts("train", "--out", tmp_path / "run", *arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.output
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        *((each, "this:s", f"give --{each} again") for each in ("against", "encoder", "network")),
        ("start_from", "{trained}:network=this:s", "give --start-from again"),
        ("then", ["beginner", "this:s"], "give --then again"),
        ("then", {"this:s": 1}, "Cannot resume"),
        ("against", "pool:advanced=1,(pool:this:s)", "give --against again"),
        ("against", "pool:advanced=1,this:temperature=1", "Unknown policy"),
        ("against", "this.safetensors:s", "Unknown this.safetensors option"),
        ("against", "{trained}:temperature=1,network=this:s", "give --against again"),
    ],
)
def test_resuming_never_imports_a_name_from_the_saved_run(
    setting, value, message, trained, tmp_path
):
    state = trained.with_name("state.safetensors")
    with safe_open(state, "pt") as file:
        metadata = json.loads(file.metadata()["hearts_env"])
    metadata["settings"][setting] = value.format(trained=trained) if "{" in value else value
    save_file(load_file(state), tmp_path / state.name, {"hearts_env": json.dumps(metadata)})
    result = hearts("train", "--resume", "--out", tmp_path)
    assert message in result.stderr
    assert "Zen of Python" not in result.output


@pytest.mark.slow
def test_two_workers_play_different_tables_and_keep_the_same_weights(trained, tmp_path):
    """`trained` has compiled the kernels, so that the workers need not."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    worker = "tests.baselines.worker"
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    subprocess.run(
        [sys.executable, *launch, f"--master-port={port}", "-m", worker, tmp_path],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"GLOO_SOCKET_IFNAME": loopback},
        check=True,
        timeout=600,
    )
    weights = [(tmp_path / f"worker-{rank}.safetensors").read_bytes() for rank in range(2)]
    assert weights[0] == weights[1]
    assert [row["steps"] for row in read_log(tmp_path / "resumed/log.csv")] == [256, 512, 768, 1024]
    played = load_file(tmp_path / "resumed/state.safetensors")["played"]
    assert not played[0].equal(played[1])
    policies = [(tmp_path / run / "policy.safetensors") for run in ("resumed", "unbroken")]
    assert policies[0].read_bytes() == policies[1].read_bytes()
