"""The trainers prove that the library's public names are enough to write one."""

import ast
import importlib

import pytest

from tests.programs import ROOT

PUBLIC_MODULES = ("hearts_env", "hearts_env.integrations.networks")
PACKAGE = ROOT / "baselines/hearts_baselines"
TRAINERS = (PACKAGE / "ppo.py", PACKAGE / "dqn.py")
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
