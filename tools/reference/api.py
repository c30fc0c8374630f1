"""The documented classes and functions as Markdown.

Griffe reads them from the source, so an adapter's library need not be installed.
"""

import functools
import pkgutil
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import griffe

from tools.reference.contents import INTERNAL, PAGES

ROOT = Path(__file__).parent.parent.parent
PACKAGES = ("hearts_env", "hearts_baselines")
WIDTH = 100
_STARS: dict[object, str] = {
    griffe.ParameterKind.var_positional: "*",
    griffe.ParameterKind.var_keyword: "**",
}
_HEADINGS = {"parameters": "Arguments", "attributes": "Attributes", "raises": "Raises"}


class Entry(NamedTuple):
    title: str
    item: Any  # Griffe's class, function or property
    module: str | None = None  # the one whose `__all__` has it


@functools.cache
def _modules() -> griffe.ModulesCollection:
    loader = griffe.GriffeLoader(search_paths=[ROOT, ROOT / "baselines"], allow_inspection=False)
    for package in PACKAGES:
        loader.load(package)
    return loader.modules_collection


def find(path: str) -> Any:
    found = _modules()[path]
    return found.final_target if found.is_alias else found


@functools.cache
def entries(page: str) -> list[Entry]:
    listed = []
    for text in PAGES[page].names:
        path, _, title = text.partition(" as ")
        module, _, name = (path if path.startswith(PACKAGES) else f"hearts_env.{path}").rpartition(
            "."
        )
        exported = [*map(str, find(module).exports or ())]
        for each in exported if name == "*" else [name]:
            prefix = f"{module.rpartition('.')[2]}." * (page == "libraries.md")
            home = module if each in exported or module.startswith("hearts_baselines") else None
            listed.append(Entry(title or prefix + each, find(f"{module}.{each}"), home))
    return listed


def members(entry: Entry) -> Iterator[Entry]:
    """A class's methods and properties, but for those that a base class or a library documents."""
    if not entry.item.is_class:
        return
    family = [entry.item, *entry.item.mro()]
    documented = {each.item.path for page in PAGES for each in entries(page)}
    for name in dict.fromkeys(name for each in family for name in each.members):
        owners = [each for each in family if name in each.members]
        member = owners[0][name]
        is_internal = name in INTERNAL or f"{owners[0].name}.{name}" in INTERNAL
        is_covered = any(each.path in documented for each in owners if each is not entry.item)
        if member.is_alias or name.startswith("_") or is_internal or is_covered:
            continue
        is_method = member.is_function or "property" in member.labels
        if is_method and (member.docstring or not any(map(_extends_a_library, family))):
            yield Entry(f"{entry.item.name if ' ' in entry.title else entry.title}.{name}", member)


def _extends_a_library(cls: griffe.Class) -> bool:
    paths = [getattr(base, "canonical_path", str(base)) for base in cls.bases]
    packages = {path.partition(".")[0] for path in paths if "." in path}
    return bool(packages - {*PACKAGES, *sys.stdlib_module_names})


def parameters(item: Any) -> list[griffe.Parameter]:
    """Those that a user passes. Results and snapshots are made by the library, and have none."""
    if item.is_class and not any(each.kind.value == "parameters" for each in sections(item)):
        return []
    return [each for each in getattr(item, "parameters", ()) if each.name not in ("self", "cls")]


def sections(item: Any) -> list[Any]:
    options = {"returns_multiple_items": False, "returns_named_value": False, "warnings": False}
    return item.docstring.parse("google", **options) if item.docstring else []


def as_markdown(entry: Entry, level: int) -> str:
    parts = [f"{'#' * level} {heading(entry)}"]
    defaults = _settings(entry.item)
    if not defaults and (entry.item.is_function or parameters(entry.item)):
        parts.append(f"```python\n{_signature(entry)}\n```")
    parts += (_section(section, defaults) for section in sections(entry.item))
    return "\n\n".join(parts)


def heading(entry: Entry) -> str:
    return entry.title if re.fullmatch("Keywords|The .*", entry.title) else f"`{entry.title}`"


def _settings(item: Any) -> dict[str, str]:
    """The defaults of a dataclass of settings, to show beside its fields."""
    fields = [each for each in getattr(item, "parameters", ()) if each.name != "self"]
    if "dataclass" not in item.labels or any(each.required for each in fields):
        return {}
    return {each.name: _default(each, item) for each in fields if each.name in item.members}


def _signature(entry: Entry) -> str:
    words: list[str] = []
    for each in parameters(entry.item):
        stars = _STARS.get(each.kind, "")
        if each.kind is griffe.ParameterKind.keyword_only and not any(
            word[0] == "*" for word in words
        ):
            words.append("*")
        words.append(
            stars + each.name + ("" if stars or each.required else f"={_default(each, entry.item)}")
        )
    name = f"{entry.module}.{entry.item.name}" if entry.module else entry.title
    return textwrap.fill(f"{name}({', '.join(words)})", WIDTH, subsequent_indent="    ")


def _default(parameter: griffe.Parameter, item: Any) -> str:
    """A constant is shown by its value."""
    default = parameter.default
    if isinstance(default, griffe.ExprCall) and str(default.function) == "_only":
        default = default.arguments[1]  # a keyword of some environments
    if not isinstance(default, griffe.ExprName) or default.name == "AUTO":
        return str(default)
    path = f"{item.module.path}.{default.name}"
    try:
        return str(find(path).value)
    except (KeyError, griffe.AliasResolutionError):  # Griffe skips assignments to several names
        return repr(pkgutil.resolve_name(path))


def _section(section: Any, defaults: dict[str, str]) -> str:
    kind = section.kind.value
    if kind == "text":
        return section.value
    if kind == "examples":
        blocks = (f"```pycon\n{text}\n```" if ">>>" in text else text for _, text in section.value)
        return "\n\n".join(["**Example**", *blocks])
    if kind in ("returns", "yields"):
        return f"**{kind.title()}:** {section.value[0].description}"
    if kind not in _HEADINGS:
        return f"**{section.title}:** {section.value.description}"

    def named(name: str) -> str:
        return f"{name}={defaults[name]}" if name in defaults else name

    items = (
        bullet(each.annotation if kind == "raises" else named(each.name), each.description)
        for each in section.value
    )
    return "\n".join([f"**{_HEADINGS[kind]}**\n", *items])


def bullet(name: object, description: str) -> str:
    return f"- `{name}`: " + description.replace("\n", "\n  ")
