"""Tables in Markdown and LaTeX, in which a user's text stays text."""

import re
from collections.abc import Sequence

from hearts_env.common.printing import escaped

Rows = Sequence[Sequence[str]]  # the heading first; the first column holds names

_LATEX = {
    **{special: f"\\{special}" for special in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    # In TeX's default encoding these come out as other signs, or join their neighbours into one.
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "/": r"/\allowbreak{}",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "♠": r"$\spadesuit$",
}
# pdfLaTeX stops at most other characters, so they are spelt as Python would, such as \u4e2d.
_BEYOND_PDFLATEX = re.compile(r"[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ±−–♠]")


def code(text: str) -> str:
    """A Markdown code span, inside which nothing is markup."""
    text = escaped(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " if len(fence) > 1 or text != text.strip() or not text else ""
    return f"{fence}{gap}{text}{gap}{fence}"


def markdown_table(rows: Rows) -> str:
    """Its columns are padded, so that it reads well as plain text too."""
    heading, *body = rows
    cells = [heading, *([code(name), *figures] for name, *figures in body)]
    cells = [[cell.replace("|", r"\|") for cell in row] for row in cells]
    first, *widths = (max(3, *map(len, each)) for each in zip(*cells, strict=True))
    cells.insert(1, ["-" * first, *(":".rjust(width, "-") for width in widths)])
    padded = ([name.ljust(first), *map(str.rjust, figures, widths)] for name, *figures in cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def latex(text: str) -> str:
    spelt = _BEYOND_PDFLATEX.sub(lambda found: ascii(found[0])[1:-1], text)
    # Two hyphens or two commas would join into a dash or a quotation mark.
    parts = re.split("(?<=-)(?=-)|(?<=,)(?=,)", spelt)
    return "{}".join(part.translate(str.maketrans(_LATEX)) for part in parts)


def latex_name(text: str) -> str:
    return rf"\texttt{{{latex(text)}}}"


def latex_tabular(rows: Rows) -> str:
    heading, *body = rows
    cells = [map(latex, heading), *([latex_name(name), *map(latex, rest)] for name, *rest in body)]
    top, *others = (" & ".join(row) + r" \\" for row in cells)
    begin = rf"\begin{{tabular}}{{l{'r' * (len(heading) - 1)}}}"
    lines = [begin, r"\toprule", top, r"\midrule", *others, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines)
