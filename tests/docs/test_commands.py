"""The manual's shell blocks. A page's commands run in order in one folder, with small budgets."""

import itertools
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import click
import pytest
from click.testing import CliRunner

from hearts_env.cli import main
from tests.programs import HEADING_OR_BLOCK, PAGES, ROOT

QUICK = {"eval", "check", "generate", "exploitability"}
# Click keeps the last value that a flag is given, so these win over the page's own.
SMALL = {
    "train": "--deals 2 --set tables=64 --set evaluations=0",
    "exploit": "--deals 2",
    "eval": "--deals 2",
    "compare": "--deals 2",
    "report": "--deals 2",
    "round-robin": "--deals 2",
    "generate": "--hands 100",
    "review": "--sample 1",
    "play": "--host 127.0.0.1 --port 0 --no-browser",
    "replay": "--host 127.0.0.1 --port 0 --no-browser",
}
# What a page may take from an earlier one: a pattern for the file, and the command that makes it.
MADE_EARLIER = {
    r"(runs/\w+)/policy\.safetensors": r"hearts train --steps 1 --out \1",
    r"hands\.jsonl": "hearts eval beginner --record hands.jsonl",
    r"review\.json": "hearts review hands.jsonl --judge search --out review.json",
}


def blocks(page):
    found = HEADING_OR_BLOCK.finditer(page.read_text("utf-8"))
    return [block for block in found if block["code"]]


def commands_of(page, with_excused=False):
    """Each command's words. One with the word SEED stands for three."""
    for block in blocks(page):
        if block["language"] == "sh" and (with_excused or not block["excuse"]):
            for line in block["code"].replace("\\\n", " ").splitlines():
                for seed in "012" if "SEED" in line else "0":
                    yield shlex.split(line.replace("SEED", seed), comments=True)


def pages_with_commands():
    for page in PAGES:
        if used := {words[1] for words in commands_of(page) if words[0] == "hearts"}:
            yield pytest.param(
                page, id=page.name, marks=[] if used <= QUICK else [pytest.mark.slow]
            )


def with_small_budget(words):
    line = shlex.join(words[1:])
    line = re.sub(r"(--only \S+ \S+) \d+", r"\1 2", line)
    line = re.sub(r"--(minutes|steps) \S+", "--steps 16384" if "--resume" in line else "", line)
    if words[1] in ("train", "exploit") and "--resume" not in line:
        line += " --steps 8192"
    return shlex.split(f"{line} {SMALL.get(words[1], '')}")


def run_hearts(words, folder):
    for before, word in itertools.pairwise(words):
        for pattern, command in MADE_EARLIER.items():
            needed = re.fullmatch(pattern, word) if before not in ("--out", "--record") else None
            if needed and not (folder / word).exists():
                run_hearts(needed.expand(command).split(), folder)
    result = CliRunner().invoke(main, with_small_budget(words), catch_exceptions=False)
    assert result.exit_code == 0, f"{shlex.join(words)}\n{result.output}"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder of a new user, whose modules are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("hearts_env.web.server.Server.run", lambda _: None)  # it would never return
    yield tmp_path
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.mark.parametrize("page", list(pages_with_commands()))
def test_a_pages_commands_run(page, folder):
    for block in blocks(page):
        if block["file"]:
            (folder / block["file"]).write_text(block["code"], "utf-8")
    for words in commands_of(page):
        if words[0] == "cp":
            shutil.copy(ROOT / words[1], words[2])
        elif words[0] == "hearts":
            run_hearts(words, folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_names_flags_targets_and_extras_that_exist(page):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for words in commands_of(page, with_excused=True):
        match words:
            case ["hearts", name, *arguments]:
                command = main.commands[name]
                _, left_over, _ = command.make_parser(click.Context(command)).parse_args(arguments)
                assert left_over == []
            case ["make", *targets]:
                subprocess.run(["make", "-n", *targets], cwd=ROOT, check=True, capture_output=True)
            case ["pip", "install", clone]:
                assert set(re.findall(r"\w+", clone)) <= project["optional-dependencies"].keys()
            case ["cp", source, _]:
                assert (ROOT / source).is_file()
            case _:
                pytest.fail(f"No test runs {shlex.join(words)}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_is_of_a_kind_that_runs(page):
    found = blocks(page)
    assert 2 * len(found) == page.read_text("utf-8").count("```")
    assert all(each["language"] in ("python", "pycon", "sh") or each["file"] for each in found)
