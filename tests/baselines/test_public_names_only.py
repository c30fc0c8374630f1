"""The trainers prove that the library's public names are enough to write one."""

import ast
import importlib
import subprocess
import sys

import pytest

import hearts_baselines
from tests.programs import ROOT

PUBLIC_MODULES = ("hearts_env", "hearts_env.integrations.networks")
PACKAGE = ROOT / "baselines/hearts_baselines"
TRAINERS = (PACKAGE / "ppo.py", PACKAGE / "dqn.py", PACKAGE / "mmd.py")
EXAMPLES = [path for path in ROOT.glob("examples/*.py") if "hearts_baselines" in path.read_text()]


def private_uses(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name.startswith("hearts_env"))
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("hearts_env"):
            is_public = node.module in PUBLIC_MODULES
            public = importlib.import_module(node.module).__all__ if is_public else ()
            yield from (each.name for each in node.names if each.name not in public)
        elif isinstance(node, ast.Attribute) and node.attr == "packed":
            yield node.attr


@pytest.mark.parametrize("path", sorted([*TRAINERS, *EXAMPLES]), ids=lambda path: path.name)
def test_only_public_names_are_used(path):
    assert list(private_uses(path.read_text("utf-8"))) == []


def test_a_private_name_would_be_noticed():
    source = "from hearts_env import Tables, engine\nfrom hearts_env.cli import main\nv.packed"
    assert list(private_uses(source)) == ["engine", "main", "packed"]


def test_the_run_api_is_exactly_what_the_methods_import():
    nodes = [node for path in TRAINERS for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    ours = [n for n in nodes if isinstance(n, ast.ImportFrom) and "hearts_baselines" in n.module]
    assert {node.module for node in ours} == {"hearts_baselines"}
    assert {each.name for node in ours for each in node.names} == {*hearts_baselines.__all__}


def test_the_package_alone_loads_nothing():
    code = "import sys, hearts_baselines; sys.exit(bool({'torch', 'numba'} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", code], check=True)
