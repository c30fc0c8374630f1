"""What every command shares: its output's encoding, and how it reports a failure."""

import contextlib
import io
import json

import pytest
from click.testing import CliRunner

from hearts_env import Game
from hearts_env.cli import main
from hearts_env.render import render_game

EVAL = ["eval", "random", "--against", "random", "--deals", "5"]
SUBCLASS = "from hearts_env import Policy\nclass policy(Policy):\n"


def run_encoded(encoding, work):
    """Runs with streams as strict as those of a redirected process. Returns what was written."""
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
        work()
    return stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (EVAL, "QS taken"),
        (["round-robin", "random", "beginner", "--deals", "5"], "95% margin"),
        (["eval", "李"], "policy '\\u674e'"),
        *(([name, "--help"], "Usage") for name in [*main.commands, "train"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_output_in_a_narrow_encoding(words, shown, encoding):
    printed = run_encoded(encoding, lambda: main(words, standalone_mode=False))
    assert shown in " ".join(printed.split())  # a caption may wrap anywhere


def test_rendering_in_a_narrow_encoding():
    game = Game(seed=0)
    expected = render_game(game, "ansi").translate(str.maketrans("♣♦♥♠", "CDHS"))
    assert run_encoded("cp1252", lambda: render_game(game, "human")) == f"{expected}\n\n"


@pytest.mark.parametrize(
    ("broken", "cause", "verdict"),
    [
        (None, "TypeError: 'NoneType' object is not callable", "is a bug"),
        (float, "TypeError: float() takes no keyword", "is a bug"),
        (lambda *_, **__: "", "TypeError: ", "is probably a bug"),
    ],
)
def test_a_bug_of_ours_says_so_and_where(broken, cause, verdict, monkeypatch):
    monkeypatch.setattr("hearts_env.cli.evaluation.evaluate", broken)
    run = CliRunner().invoke(main, [*EVAL, "--json"])
    assert (run.exit_code, cause in run.stderr) == (1, True)
    assert f"This {verdict} in hearts-env, at " in run.stderr
    assert ".py, line " in run.stderr


def misuses_a_library(view):
    return json.loads("")


def test_a_librarys_error_is_placed_in_the_users_code_that_called_it():
    run = CliRunner().invoke(main, ["eval", f"{__name__}:misuses_a_library", *EVAL[2:]])
    line = misuses_a_library.__code__.co_firstlineno + 1
    assert f"(test_command_line.py, line {line}; " in run.stderr
    assert "bug" not in run.stderr


@pytest.mark.parametrize("more", [["--seats", "3"], ["--record", "no/such/folder/hands.jsonl"]])
def test_a_refusal_is_one_line(more):
    [line] = CliRunner().invoke(main, [*EVAL, *more]).stderr.splitlines()
    assert line.startswith("Error: ")
    assert ".py" not in line


@pytest.mark.parametrize(
    ("name", "source", "cause"),
    [
        ("mistyped", "def policy(:", "(mistyped.py, line 1)"),
        ("viewless", "def policy(): pass", "viewless:policy must be a function of one view"),
        ("nameless", "policy = lambda seen, mask: 0", "must be a function of one view"),
        ("greedy", "class policy:\n def act(self, seen, mask): pass", "or act(views), with no"),
        ("heir", f"{SUBCLASS} def choose(self): pass", "implement choose(view)"),
        ("idle", f"{SUBCLASS} pass", "implement choose(view)"),
        ("needy", f"{SUBCLASS} def __init__(self, size): pass", "policy() needs arguments"),
    ],
)
def test_the_users_mistake_is_not_called_our_bug(name, source, cause, tmp_path, monkeypatch):
    (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    [line] = CliRunner().invoke(main, ["eval", f"{name}:policy", *EVAL[2:]]).stderr.splitlines()
    assert cause in line
