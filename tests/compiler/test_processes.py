"""Forks, threads, read-only installs and the compile cache."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hearts_env
from hearts_env import evaluate
from tests.benchmarks.soak import soak

FOLDER = "from hearts_env.compiler.decorators import CACHE_FOLDER; print(CACHE_FOLDER)"
# The smallest kernel with a callee in another file.
SEEDING = (
    "import numpy as np; from hearts_env.engine import moves, state;"
    "tables = np.zeros(1, state.TABLE); moves.seed_tables(tables, 1, 2, np.ones(1, int));"
    "print(tables['deal_key'][0], len(moves.seed_tables.stats.cache_hits))"
)


def edge(seed):
    return evaluate("random", "random", deals=600, seed=seed, threads=2).edge


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_child_processes_agree_with_a_parent_that_has_used_threads(method):
    expected = edge(0)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(edge, [0]).get(timeout=200) == expected


def test_several_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(edge, range(8))) == [edge(seed) for seed in range(8)]


@pytest.fixture
def install(tmp_path):
    """Starts Python beside a copy of the package, with a cache of its own."""
    source = Path(hearts_env.__file__).parent
    shutil.copytree(source, tmp_path / "hearts_env", ignore=shutil.ignore_patterns("__pycache__"))

    def start(code, **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        command = [sys.executable, "-B", "-c", code]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=-1, text=True)

    return start


def output(process):
    words = process.communicate()[0].split()
    assert process.returncode == 0
    return words


@pytest.mark.slow
def test_compiling_at_once_then_editing_a_callee(install, tmp_path):
    signatures = [SEEDING, SEEDING.replace("1, int)", "1, np.int8)")]
    racers = [output(process) for process in [install(code) for code in signatures * 2]]
    value = racers[0][0]
    assert {racer[0] for racer in racers} == {value}
    assert [output(install(code)) for code in signatures] == [[value, "1"]] * 2

    callee = tmp_path / "hearts_env/engine/randomness.py"
    callee.write_text(callee.read_text().replace("index + 1", "index + 2"))
    edited, hits = output(install(SEEDING))
    assert (edited != value, hits) == (True, "0")


@pytest.mark.slow
def test_editing_an_encoder_recompiles_the_kernel_that_dispatches_to_it(install, tmp_path):
    code = (
        "import numpy as np; from hearts_env import encoders; from hearts_env.engine import state;"
        "views, out = np.zeros(1, state.VIEW), np.zeros((1, 76), int); views['target'] = 100;"
        "encoders.encode_views(views, encoders.ENCODERS['tokens-v0'].layout, out);"
        "print(out[0, 0], len(encoders.encode_views.stats.cache_hits))"
    )
    assert [output(install(code)) for _ in range(2)] == [["1", "0"], ["1", "1"]]
    encoder = tmp_path / "hearts_env/encoders/tokens.py"
    encoder.write_text(encoder.read_text().replace("out.direction = ", "out.direction = 6 + "))
    assert output(install(code)) == ["7", "0"]


# Compiles one kernel while `seed_tables` is planned, and then runs the rest of the block.
BESIDE = """
import numpy as np
from hearts_env.compiler import background
from hearts_env.engine import moves, state
tables, ones = np.zeros(1, state.TABLE), np.ones(1, int)
job = background.job_for(moves.seed_tables, tables, 1, 2, ones)
try:
    with background.compiling_beside(lambda: [job]):
        moves.first_illegal(tables, ones)
        children = [plan.child for plan in background.PLANS if plan.child]
        {}
except KeyboardInterrupt:
    pass
moves.seed_tables(tables, 1, 2, ones)
print(len(moves.seed_tables.stats.cache_hits), *(child.returncode == 0 for child in children))
assert all(child.returncode is not None for child in children)
"""


@pytest.mark.parametrize(
    ("rest", "cores", "expected"),
    [
        ("moves.seed_tables(tables, 1, 2, ones)", "2", ["1", "True"]),
        ("pass", "1", ["0"]),
    ],
)
@pytest.mark.slow
def test_a_child_compiles_the_planned_kernels_if_there_is_a_core(install, rest, cores, expected):
    assert output(install(BESIDE.format(rest), NUMBA_NUM_THREADS=cores)) == expected
    assert output(install(BESIDE.format(rest), NUMBA_NUM_THREADS=cores)) == ["1"]


@pytest.mark.parametrize(
    "mishap",
    [
        "raise KeyboardInterrupt",
        "children[0].kill(); moves.seed_tables(tables, 1, 2, ones)",
        "children[0].stdin.close(); children[0].stdin = None",  # as when the parent is killed
    ],
)
@pytest.mark.slow
def test_the_child_ends_early_and_the_parent_compiles_for_itself(install, mishap):
    slow = "background._CHILD = '-c', 'import time; time.sleep(3);' + background._CHILD[-1]\ntry:"
    code = BESIDE.format(mishap).replace("try:", slow)
    assert output(install(code, NUMBA_NUM_THREADS="2")) == ["0", "False"]


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again(install, tmp_path):
    value, _ = output(install(SEEDING))
    for damage in [
        lambda data: data[: len(data) // 2],
        lambda data: data[:1000] + bytes(500) + data[1500:],
    ]:
        [file] = (tmp_path / "cache").rglob("*.kernel")
        file.write_bytes(damage(file.read_bytes()))
        assert output(install(SEEDING)) == [value, "0"]
    assert output(install(SEEDING)) == [value, "1"]


def test_the_cache_needs_no_file_lock(install):
    refusing = "import fcntl, os; fcntl.flock = fcntl.lockf = lambda *_: os._exit(1);"
    assert [output(install(refusing + SEEDING))[1] for _ in range(2)] == ["0", "1"]


@pytest.mark.slow
def test_a_long_compile_of_ours_is_announced_once(install):
    code = (
        "import sys, numba; sys.stderr = sys.stdout\n"
        "from hearts_env.compiler import notice; notice.QUIET_SECONDS = {}\n"
        "numba.njit(lambda: 1)(); print('users')\n"
        f"{SEEDING}; moves.seed_tables(tables, 1, 2, np.ones(1, np.{{}}))"
    )
    runs = [(0.001, "int8"), (0.001, "int8"), (1000, "int16")]
    slow, cached, quick = (output(install(code.format(*run))) for run in runs)
    assert slow[:4] == ["users", "Compiling", "the", "rules"]
    assert [words.count("Compiling") for words in (slow, cached, quick)] == [1, 0, 0]


@pytest.mark.slow
def test_bounds_checking_has_a_cache_of_its_own(install):
    on, off = (install(FOLDER, NUMBA_BOUNDSCHECK=setting) for setting in "10")
    assert output(on) != output(off)


@pytest.mark.slow
def test_with_nowhere_to_write(install, tmp_path):
    before = set(tmp_path.rglob("*"))
    nowhere = str(tmp_path / "hearts_env/__init__.py/cache")  # not even root can make this
    folder, _, hits = output(install(f"{FOLDER}; {SEEDING}", NUMBA_CACHE_DIR=nowhere))
    assert (folder, hits) == ("None", "0")
    assert set(tmp_path.rglob("*")) == before


def test_a_short_soak():
    assert soak(300_000)[0] > 2000
