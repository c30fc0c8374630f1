"""The examples and the documentation's Python blocks, as programs for a short run.

A page's blocks run in order, as one program. A block that imports one of `LIBRARIES` goes, with the
rest of its section, into a separate program for that library's environment. A `pycon` block is also
checked against the output that it shows. `<!-- not run: why -->` just above a block leaves it out.
"""

import doctest
import re
import runpy
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LIBRARIES = {
    "sb3": "sb3|stable_baselines3",
    "tianshou": "tianshou",
    "torchrl": "torchrl",
    "rllib": r"rllib|ray\b",
    "agilerl": "agilerl",
    "minari": "minari",
    "supersuit": "supersuit",
    "video": "RecordVideo",
    "jax": "jax",
}
# The generated reference has no blocks of its own: its examples run as doctests.
PAGES = [
    page
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
    if not page.is_relative_to(ROOT / "docs/reference")
]
HEADING_OR_BLOCK = re.compile(
    r"^#+ |^(?P<excuse> *<!-- not run: .+? -->\n)?"
    r" *```(?P<language>\w*)(?: title=\"(?P<file>.+?)\")?\n(?P<code>.*?)^ *```",
    re.MULTILINE | re.DOTALL,
)
LONG_RUN = re.compile(r"\b(\d{2,3}|\d+_\d{3})_\d{3}\b")  # 10_000 and up, written with underscores


def library_of(code):
    for library, names in LIBRARIES.items():
        if re.search(rf"^[ >]*(from|import) .*\b({names})", code, re.MULTILINE):
            return library
    return None


def blocks_of(page):
    """(library, code) for each Python block."""
    library = None
    for found in HEADING_OR_BLOCK.finditer(page):
        if found["code"] is None:
            library = None
        elif found["language"] in ("python", "py", "pycon") and not found["excuse"]:
            code = textwrap.dedent(found["code"])
            library = library_of(code) or library
            if code.startswith(">>>"):
                code = f"__import__('tests.programs').programs.check({code!r}, globals())\n"
            yield library, code


def check(session, names):
    test = doctest.DocTestParser().get_doctest(session, names, "the page", None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test, clear_globs=False).failed
    names.update(test.globs)


def programs(library):
    """A pytest parameter for each program that needs `library`, or with None needs none."""
    for example in sorted(ROOT.glob("examples/*.py")):
        if library_of(source := example.read_text("utf-8")) == library:
            yield _parameter(source, example.name)
    for page in PAGES:
        blocks = blocks_of(page.read_text("utf-8"))
        if source := "\n".join(code for needs, code in blocks if needs == library):
            yield _parameter(source, page.name)


def _parameter(source, name):
    trains = re.search(r"^(from|import) (torch|hearts_baselines)|\bCFR\b", source, re.M)
    return pytest.param(source, id=name, marks=[pytest.mark.slow] if trains else [])


def shortened(source):
    brief = "70_000" if "then=" in source else "2_000"  # each stage needs an update of its own
    return LONG_RUN.sub(brief, source)


def run_briefly(source, folder, monkeypatch):
    program = folder / "program.py"
    program.write_text(shortened(source), "utf-8")
    monkeypatch.chdir(folder)
    monkeypatch.setattr("sys.argv", [str(program)])
    runpy.run_path(str(program), run_name="__main__")
