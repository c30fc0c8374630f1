"""Rewrite the tables in docs/encoders.md from the encoders' own layouts."""

import re
from pathlib import Path

from hearts_env.encoders import central, compact, history, tokens
from hearts_env.encoders.layout import Part, slices_of

PAGE = Path(__file__).parent.parent / "docs" / "encoders.md"
# Each layout's parts, and how many of them an earlier table has already shown.
LAYOUTS = {
    "compact": (compact.PARTS, 0),
    "history": (history.PARTS, len(compact.PARTS)),
    "tokens": (tokens.PARTS, 0),
    "state": (central.PARTS, 0),
}


def table(parts: tuple[Part, ...], shown: int) -> str:
    slices, lines = slices_of(parts), ["| Slice | Columns | Shape | Holds |", "| --- " * 4 + "|"]
    for name, shape, meaning in parts[shown:]:
        size = " × ".join(map(str, shape)) if isinstance(shape, tuple) else shape
        lines.append(
            f"| `{name}` | {slices[name].start}:{slices[name].stop} | {size} | {meaning} |"
        )
    return "\n".join(lines)


def with_fresh_tables(page: str) -> str:
    return re.sub(
        r"<!-- table of (\w+) -->\n(\|.*\n)*",
        lambda found: f"<!-- table of {found[1]} -->\n{table(*LAYOUTS[found[1]])}\n",
        page,
    )


if __name__ == "__main__":
    PAGE.write_text(with_fresh_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
