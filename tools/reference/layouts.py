"""The columns of each encoder, as Markdown."""

import inspect
from collections.abc import Iterator

from hearts_env.encoders import cards, cards_v1, central, compact, history, planes, seats, tokens
from hearts_env.encoders.layout import Part, size_of, slices_of

# By its heading: the module that describes a layout, and the parts that it extends.
LAYOUTS = {
    "`compact`": (compact, ()),
    "`planes`": (planes, ()),
    "`history`": (history, compact.PARTS),
    "`tokens`": (tokens, ()),
    "`cards`": (cards, ()),
    "`cards-v1`": (cards_v1, cards.PARTS),
    "The central state": (central, ()),
    "Seat features": (seats, ()),
}


def layout_sections() -> Iterator[str]:
    for heading, (module, earlier) in LAYOUTS.items():
        yield f"## {heading}"
        yield inspect.getdoc(module) or ""
        yield from _tables(module.PARTS, earlier)


def _tables(parts: tuple[Part, ...], earlier: tuple[Part, ...]) -> Iterator[str]:
    """A table of the parts that the `earlier` layout lacks, and one for each of their blocks."""
    slices, before = slices_of(parts), slices_of(earlier)
    new = [part for part in parts if slices[part.name] != before.get(part.name)]
    rows = (
        f"| `{part.name}` | {slices[part.name].start}:{slices[part.name].stop} "
        f"| {_shape(part)} | {part.meaning} |"
        for part in new
    )
    yield "\n".join(["| Slice | Columns | Shape | Meaning |", "| --- " * 4 + "|", *rows])
    for part in new:
        if part.parts:
            known = next((each.parts for each in earlier if each.name == part.name), ())
            verb = "ends with these further" if known else "has these"
            yield f"A block of `{part.name}` {verb} columns, counted from its own start:"
            yield from _tables(part.parts, known)


def _shape(part: Part) -> str:
    sides = part.shape if isinstance(part.shape, tuple) else (part.shape,)
    if part.parts:
        sides = (*(side for side in sides if side > 1), size_of(part.parts))
    return " × ".join(map(str, sides))
