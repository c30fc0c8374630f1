"""Results as tables: in a terminal, as plain text, in a notebook, and as rows for pandas.

A table is built once, as Rich's, and the other forms are read from it.
"""

import html
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from hearts_env.common.printing import escaped

Block = Table | Text
Row = dict[str, Any]

_CELL = "padding:2px 10px;text-align:"
_NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or a notebook would typeset a name with two $ signs


class Tabular:
    """A result that prints as its `blocks`, and shows them as HTML in a notebook."""

    def blocks(self) -> Sequence[Block]:
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n\n".join(map(_as_text, self.blocks()))

    def _repr_html_(self) -> str:
        return f'<div class="{_NO_MATHS}">{"".join(map(_as_html, self.blocks()))}</div>'


def escaped_text(text: str) -> Text:
    """A user's text with no markup and no control characters."""
    return Text(escaped(text), overflow="fold")


def new_table(first: str, *figures: str, caption: Text | None = None) -> Table:
    """A column of names, and then columns of figures."""
    table = Table(box=box.SIMPLE_HEAD, caption=caption)
    table.add_column(escaped_text(first), overflow="fold")
    for heading in figures:
        table.add_column(escaped_text(heading), justify="right", overflow="fold")
    return table


def flat_row(fields: Mapping[str, Any]) -> Row:
    """The fields, with two columns for each interval."""
    row: Row = {}
    for name, value in fields.items():
        if name.endswith("ci95"):
            row[f"{name}_low"], row[f"{name}_high"] = value or (None, None)
        else:
            row[name] = value
    return row


def _lines(table: Table) -> Iterator[list[tuple[str, str]]]:
    """The text and the alignment of each cell, line by line from the heading."""
    for line in zip(*([each.header, *each.cells] for each in table.columns), strict=True):
        yield [(str(cell), each.justify) for cell, each in zip(line, table.columns, strict=True)]


def _as_text(block: Block) -> str:
    if isinstance(block, Text):
        return block.plain
    lines = list(_lines(block))
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*lines, strict=True)]
    padded = ("  ".join(map(_padded, line, widths)).rstrip() for line in lines)
    return "\n".join([*padded, *([str(block.caption)] if block.caption else [])])


def _padded(cell: tuple[str, str], width: int) -> str:
    text, side = cell
    gap = " " * (width - cell_len(text))
    return gap + text if side == "right" else text + gap


def _as_html(block: Block) -> str:
    if isinstance(block, Text):
        return f"<p>{'<br>'.join(map(html.escape, block.plain.splitlines()))}</p>"
    heading, *body = _lines(block)
    rows = "".join(_html_row("td", line) for line in body)
    caption = _as_html(Text(str(block.caption))) if block.caption else ""
    return f"<table><thead>{_html_row('th', heading)}</thead><tbody>{rows}</tbody></table>{caption}"


def _html_row(tag: str, line: list[tuple[str, str]]) -> str:
    cells = (f'<{tag} style="{_CELL}{side}">{html.escape(text)}</{tag}>' for text, side in line)
    return f"<tr>{''.join(cells)}</tr>"
