import inspect
import re

import pytest

from hearts_env import Collector, Tables, hearts_v0
from hearts_env.envs.gym import HeartsEnv
from hearts_env.envs.settings import Settings
from hearts_env.envs.vector import HeartsVectorEnv
from tests.docstrings import run_example
from tests.programs import LIBRARIES
from tools.check_api import PUBLIC_MODULES
from tools.reference import api
from tools.reference.commands import COMMANDS, options_of
from tools.reference.contents import PAGES
from tools.reference.pages import FOLDER, all_pages

TOP_LEVEL = [entry for page in PAGES for entry in api.entries(page)]
ENTRIES = [each for entry in TOP_LEVEL for each in (entry, *api.members(entry))]


def faults_of(entry):
    item = entry.item
    if not item.docstring:
        yield "has no docstring"
        return
    sections = {section.kind.value: section.value for section in api.sections(item)}
    arguments = {each.name.lstrip("*") for each in sections.get("parameters", ())}
    described = arguments | {each.name for each in sections.get("attributes", ())}
    taken = {each.name for each in getattr(item, "parameters", ())} - {"self", "cls"}
    if "keywords" in arguments:
        taken -= {*inspect.signature(Settings).parameters}
    if item.is_class:
        if "NamedTuple" in map(str, item.bases):
            taken = {name for name, each in item.members.items() if not each.docstring}
        elif "dataclass" in item.labels:
            taken &= {*item.members}  # a base class describes its own
        elif entry.title in ("Card", "View", "Views", "Games") or not (entry.module or arguments):
            taken = arguments  # Card has no __init__, and users do not construct the others
    yield from (f"does not describe {name}" for name in taken - described)
    yield from (
        f"describes {name}, which it lacks" for name in arguments - taken if item.is_function
    )
    if item.is_function and str(item.returns) != "None" and not {"returns", "yields"} & {*sections}:
        yield "does not say what it returns"
    if (
        item.is_function
        and re.search(r"^ +raise \w", item.source, re.M)
        and "raises" not in sections
    ):
        yield "does not say what it raises"
    if entry.module and not item.is_attribute and "examples" not in sections:
        yield "has no example"


def test_the_pages_are_current():
    written = {file.name: file.read_text("utf-8") for file in FOLDER.glob("*.md")}
    fresh = all_pages()
    stale = [name for name in written.keys() | fresh.keys() if written.get(name) != fresh.get(name)]
    assert not stale, "Run `make reference`."


def test_every_link_has_its_heading():
    pages = all_pages()
    for name, text in pages.items():
        for page, anchor in re.findall(r"\]\(([\w.]*)#([^)]+)\)", text):
            headings = re.findall(r"^##+ (.*)", pages[page or name], re.M)
            slugs = [re.sub(r"[`.]", "", each).lower().replace(" ", "-") for each in headings]
            assert slugs.count(anchor) == 1, f"{page or name}#{anchor}"


def test_every_exported_name_is_in_the_reference():
    shown = {entry.item.path for entry in TOP_LEVEL}
    for module in PUBLIC_MODULES - {"hearts_env.hearts_v0"}:
        for name in api.find(module).exports or ():
            item = api.find(f"{module}.{name}")
            assert item.is_module or item.path in shown, item.path
    for each in (getattr(hearts_v0, name) for name in hearts_v0.__all__):
        assert f"{each.__module__}.{each.__name__}" in shown


def test_every_public_name_has_all_its_parts():
    assert [f"{entry.title} {fault}" for entry in ENTRIES for fault in faults_of(entry)] == []


def test_every_flag_has_its_help():
    flags = [(name, each) for name, command in COMMANDS.items() for each in options_of(command)]
    assert [f"{name} {each.opts[0]}" for name, each in flags if not each.help] == []


@pytest.mark.parametrize(
    "env", [Tables, Collector, hearts_v0.env, hearts_v0.parallel_env, HeartsEnv, HeartsVectorEnv]
)
def test_help_describes_just_the_keywords_that_an_environment_takes(env):
    arguments = inspect.getdoc(env).split("Args:\n")[1].split("\n\n")[0]
    assert sorted(re.findall(r"^ {4}(\S+):", arguments, re.M)) == sorted(
        inspect.signature(env).parameters
    )


def examples():
    for entry in ENTRIES:
        text, library = getattr(entry.item.docstring, "value", ""), entry.title.partition(".")[0]
        if ">>>" in text and library not in LIBRARIES:
            trains = entry.item.path.startswith("hearts_baselines") and re.search(
                r"train\(|open_run\(", text
            )
            yield pytest.param(text, id=entry.title, marks=[pytest.mark.slow] if trains else [])


@pytest.mark.parametrize("docstring", list(examples()))
def test_example_runs(docstring, tmp_path, request):
    run_example(docstring, request.node.name, tmp_path)


def test_an_example_with_the_wrong_output_fails(tmp_path):
    with pytest.raises(AssertionError):
        run_example(">>> 1 + 1\n3", "sum", tmp_path)
