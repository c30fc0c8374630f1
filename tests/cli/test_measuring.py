import functools
import json
import os
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner
from PIL import Image

from hearts_env import evaluate
from hearts_env.cli import main


def hearts(line, *more):
    return CliRunner().invoke(main, [*line.split(), *map(str, more)])


def test_eval_prints_one_json_object():
    run = hearts("eval beginner --against random --deals 40 --seats 2 --seed 3 --json")
    printed, result = json.loads(run.stdout), evaluate("beginner", "random", 40, 2, 3)
    assert (printed["edge"], printed["ci95"]) == (result.edge, list(result.ci95))


def test_one_deal_has_no_interval():
    run = hearts("eval random --against random --deals 1 --json")
    assert json.loads(run.stdout)["ci95"] == [None, None]


def test_eval_prints_a_table():
    run = hearts("eval beginner --against random --deals 9 --episode match --rules", '{"target":9}')
    result = evaluate("beginner", "random", 9, episode="match", rules={"target": 9})
    for shown in (f"{result.edge:+.2f}", f"{result.win_rate:.1%}", "Moons conceded", "Q♠ taken"):
        assert shown in run.stdout


def test_compare_and_round_robin(tmp_path):
    assert "Paired difference" in hearts("compare beginner random --deals 9").stdout
    run = hearts("round-robin random beginner mixed --deals 9 --heat-map", tmp_path / "map.png")
    assert f"{evaluate('beginner', 'random', 9, 2).edge:+.2f}" in run.stdout
    assert len(Image.open(tmp_path / "map.png").getcolors(10**6)) > 100


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval advansed", "Did you mean 'advanced'"),
        ("eval random --rules omnibuss", "Did you mean 'omnibus'"),
        ("eval random --rules {target", "not valid JSON"),
        ("eval random --deals 0", "deals must be"),
        ("eval random --episode game", "hand, match"),
        ("eval missing.safetensors", "no checkpoint at missing.safetensors"),
        ("eval nowhere:policy", "Cannot load 'nowhere:policy'"),
        ("eval [bold]\x1b[31m", "[bold]\\x1b[31m"),
        ("round-robin random", "at least two"),
        ("round-robin random random --heat-map no/such/map.png", "no folder"),
        ("round-robin random random --heat-map map.xyz", "xyz"),
        ("bench --only tabels", "Did you mean 'tables'"),
    ],
)
def test_bad_input_gets_one_message(line, message):
    run = hearts(line)
    assert run.exit_code != 0
    assert message in run.stderr
    assert (run.stdout, "bug" in run.stderr) == ("", False)
    assert isinstance(run.exception, SystemExit)


def faulty(view):
    return max(view.received[:0])


def test_a_fault_in_the_users_policy_is_placed():
    line = faulty.__code__.co_firstlineno + 1
    result = hearts(f"eval {__name__}:faulty --against random")
    assert f"(test_measuring.py, line {line}; " in result.stderr


def test_help_compiles_nothing(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "hearts_env", "--help"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert {"eval", "train", "play", "replay", "check", "bench"} <= set(run.stdout.split())
    assert (run.stderr, list(tmp_path.rglob("*.kernel"))) == ("", [])


def test_ctrl_c_stops_an_endless_search(tmp_path):
    (tmp_path / "endless.py").write_text(
        "from hearts_env import Game, make_policy\n"
        "make_policy('search:worlds=1').choose(Game().view())\n"
        "def policy(view):\n"
        "    print('playing', flush=True)\n"
        "    return view.legal[0]\n"
    )
    line = "eval endless:policy --against search:worlds=1000000000 --deals 1000000000 --threads 2"
    command = [sys.executable, "-m", "hearts_env", *line.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A test run in the background of a shell would pass on its deafness to SIGINT.
    listen = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=listen, **pipes) as process:
        try:
            while process.stdout.readline() != "playing\n":
                assert process.poll() is None
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert (process.returncode, errors.splitlines()[-1]) == (130, "Interrupted.")


def test_bench_reports_ratios_and_a_missing_peer(monkeypatch):
    line = "bench --only tables --only buffers --rounds 2 --seconds 0.01 --json"
    report = json.loads(hearts(line).stdout)
    tables, buffers = report["rows"]
    assert tables["ratio"]["low"] <= tables["ratio"]["median"] <= tables["ratio"]["high"]
    assert min(buffers["ours"]["median"], buffers["theirs"]["median"]) > 0
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    printed = hearts("bench --only tables --rounds 1 --seconds 0.01").stdout
    assert "missing" in printed
    assert f"Processor: {report['processor']}" in printed


def test_bench_reports_training_as_missing_without_pytorch():
    program = "import sys; sys.modules['torch'] = None; import hearts_env.__main__"
    command = [sys.executable, "-c", program, "bench", "--only", "training"]
    assert "missing: no torch module" in subprocess.check_output(command, text=True)
