"""The whole pages, with their index and the links between them."""

import re
import textwrap
from collections.abc import Iterator

from tools.reference import api
from tools.reference.commands import COMMANDS, command_sections
from tools.reference.contents import PAGES
from tools.reference.layouts import LAYOUTS, layout_sections

FOLDER = api.ROOT / "docs" / "reference"
NOTICE = "<!-- Written by `make reference`. Edit the docstrings, and not this file. -->"
INTRODUCTION = (
    "These pages hold the docstrings, so `help(name)` and `hearts COMMAND --help` say the same. "
    "Each example shows what to import, and runs in the tests."
)
_FURTHER = {"encoders.md": layout_sections, "commands.md": command_sections}
# Blocks of code, headings and the names that begin bullets are matched so that they are left alone.
_CODE = re.compile(r"^```.*?^```|^#[^\n]*|^- `[a-z_]+`:|`([^`]+)`", re.MULTILINE | re.DOTALL)


def all_pages() -> dict[str, str]:
    """The text of each file, by its name."""
    links = _links()
    pages = {"index.md": _index()} | {name: _page(name, links) for name in PAGES}
    return {
        name: "\n\n".join([NOTICE, *filter(None, parts)]) + "\n" for name, parts in pages.items()
    }


def _page(name: str, links: dict[str, str]) -> Iterator[str]:
    yield f"# {PAGES[name].title}"
    yield textwrap.fill(PAGES[name].introduction, api.WIDTH)
    for entry in api.entries(name):
        for each in (entry, *api.members(entry)):
            text = api.as_markdown(each, 2 if each is entry else 3)
            yield _linked(text, links, name, _anchor(each.title))
    for text in _FURTHER.get(name, tuple)():
        yield _linked(text, links, name)


def _index() -> Iterator[str]:
    yield "# Reference"
    yield textwrap.fill(INTRODUCTION, api.WIDTH)
    further = {"encoders.md": [*LAYOUTS], "commands.md": [f"`{name}`" for name in COMMANDS]}
    for name, page in PAGES.items():
        headings = [*map(api.heading, api.entries(name)), *further.get(name, ())]
        yield f"## [{page.title}]({name})"
        yield ",\n".join(f"[{heading}]({name}#{_anchor(heading)})" for heading in headings)


def _links() -> dict[str, str]:
    """Where each name that a docstring may mention is described."""
    links = {name: f"commands.md#{_anchor(name)}" for name in COMMANDS if " " in name}
    for page in PAGES:
        for entry in api.entries(page):
            for each in (entry, *api.members(entry)):
                links[each.title] = f"{page}#{_anchor(each.title)}"
            if entry.item.is_class:
                links.setdefault(entry.item.name, links[entry.title])
    return links


def _linked(text: str, links: dict[str, str], page: str, own_anchor: str = "") -> str:
    def link(found: re.Match[str]) -> str:
        target = links.get(found[1], "").removeprefix(page)
        return f"[{found[0]}]({target})" if target not in ("", f"#{own_anchor}") else found[0]

    return _CODE.sub(link, text)


def _anchor(heading: str) -> str:
    """As both GitHub and MkDocs make it."""
    return re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))
