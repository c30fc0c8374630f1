"""Rewrite the tables in docs/encoders.md from the encoders' own layouts."""

import re
from pathlib import Path

from hearts_env.encoders import cards_layout, central, compact, history, planes, seats, tokens
from hearts_env.encoders.layout import Part, size_of, slices_of

PAGE = Path(__file__).parent.parent / "docs" / "encoders.md"


def _added(old: tuple[Part, ...], new: tuple[Part, ...]) -> tuple[tuple[Part, ...], int]:
    return old + new, len(old)


# Each layout's parts, and how many of them an earlier table has already shown.
LAYOUTS = {
    "compact": (compact.PARTS, 0),
    "history": (history.PARTS, len(compact.PARTS)),
    "tokens": (tokens.PARTS, 0),
    "planes": (planes.PARTS, 0),
    "cards": (cards_layout.LAYOUTS["cards-v0"].parts, 0),
    "cards_table": (cards_layout.TABLE_PARTS, 0),
    "cards_suit": (cards_layout.SUIT_PARTS, 0),
    "cards_other": (cards_layout.OTHER_PARTS, 0),
    "cards_card": (cards_layout.CARD_PARTS, 0),
    "cards_v1": (cards_layout.LAYOUTS["cards-v1"].parts, 0),
    "cards_v1_table": _added(cards_layout.TABLE_PARTS, cards_layout.NEW_TABLE_PARTS),
    "cards_v1_suit": _added(cards_layout.SUIT_PARTS, cards_layout.NEW_SUIT_PARTS),
    "cards_v1_card": _added(cards_layout.CARD_PARTS, cards_layout.NEW_CARD_PARTS),
    "seat": (seats.PARTS, 0),
    "seat_suit": (seats.SUIT_PARTS, 0),
    "state": (central.PARTS, 0),
}


def table(parts: tuple[Part, ...], shown: int) -> str:
    slices, lines = slices_of(parts), ["| Slice | Columns | Shape | Holds |", "| --- " * 4 + "|"]
    for name, shape, meaning, inner in parts[shown:]:
        sides = shape if isinstance(shape, tuple) else (shape,)
        if inner:
            sides = (*(side for side in sides if side > 1), size_of(inner))
        size = " × ".join(map(str, sides))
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
