"""A report, and the forms in which it is read."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from hearts_env.arena.report import markup
from hearts_env.arena.report.figure import Series, edge_chart
from hearts_env.arena.report.markup import Rows, code, latex
from hearts_env.arena.report.protocol import Setup
from hearts_env.arena.report.standings import Edge, Standing
from hearts_env.arena.tabular import Block, Row, Tabular, escaped_text, flat_row, new_table
from hearts_env.common.printing import escaped

NOT_PLAYED = "–"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Report(Tabular):
    """How one method did in `report`. Printed, it is Markdown.

    Attributes:
        name: The method's name.
        edges: A dict from each opponent's full name to the method's `Standing` against it. A bare
            name finds the newest version.
        warnings: Sentences that name a specialist, seeds that play alike, any network that was
            trained under other rules, and illegal answers from a `TextPolicy`.
        policies: Each seed's name.
        sha256: The hash of each seed's file, or None where it has none.
        protocol: How it was measured: the protocol's `name`, its opponents as `rungs`, and its
            `deals`, `matches`, `seats`, `seed` and `rules`. `changed` lists the settings that are
            not the standard ones.
        versions: The versions of this package, NumPy, Numba and Python.
        command: The command, or the call, that repeats the report.
    """

    name: str
    edges: dict[str, Standing]
    warnings: tuple[str, ...]
    policies: tuple[str, ...]
    sha256: tuple[str | None, ...]
    protocol: Setup
    versions: dict[str, str]
    command: str

    def rows(self) -> list[Row]:
        """Give the report as `pandas.DataFrame` takes it.

        Returns:
            A dict for each opponent, with the method's `name` and the fields of its `Standing`. An
            interval is two columns, and `passing` and `hold` are edges with intervals of their own.
        """
        return [flat_row({"name": self.name, **_flat(each)}) for each in self.edges.values()]

    def blocks(self) -> list[Block]:
        lines = [f"Report on {self.name}", *(f"Warning: {_unquoted(w)}" for w in self.warnings)]
        return [*map(escaped_text, lines), *figure_blocks(self)]

    def __repr__(self) -> str:
        warned = f", {len(self.warnings)} warning{'s' * (len(self.warnings) > 1)}" * bool(
            self.warnings
        )
        return escaped(f"<Report on {self.name}: {len(self.edges)} opponents{warned}>")

    def __str__(self) -> str:
        files = zip(self.policies, self.sha256, strict=True)
        parts = [
            f"# Report on {code(self.name)}",
            *(f"**Warning:** {warning}" for warning in self.warnings),
            *map(markup.markdown_table, tables(self)),
            explanation(self),
            "\n".join(
                [
                    f"- Protocol: {self.protocol}",
                    f"- Versions: {versions(self)}",
                    *(f"- File: {code(name)}, SHA-256 {sha}" for name, sha in files if sha),
                    f"- Command: {code(self.command)}",
                ]
            ),
        ]
        return "\n\n".join(parts) + "\n"


def _flat(standing: Standing) -> dict[str, Any]:
    fields = dict(vars(standing))
    for kind in ("passing", "hold"):
        part = fields.pop(kind)
        fields |= {kind: part and part.edge, f"{kind}_ci95": part and part.ci95}
    return fields


def figure_blocks(report: Report) -> Iterator[Block]:
    """The tables and their explanation, for a terminal or a notebook."""
    for heading, *rows in tables(report):
        table = new_table(*heading)
        for row in rows:
            table.add_row(*map(escaped_text, row))
        yield table
    yield escaped_text(f"{explanation(report)} Protocol {report.protocol}.")


def signed(value: float) -> str:
    return f"{value:+z.2f}".replace("-", "−")


def with_margin(value: float, high: float) -> str:
    return f"{signed(value)} ± {high - value:.2f}"


def _edge(each: Edge | Standing | None) -> str:
    return with_margin(each.edge, each.ci95[1]) if each else NOT_PLAYED


def _wins(each: Standing) -> str:
    if each.win_rate is None or each.win_rate_ci95 is None:
        return NOT_PLAYED
    low, high = each.win_rate_ci95
    return f"{each.win_rate:.1%} ({100 * low:.1f}–{100 * high:.1f})"


def tables(report: Report) -> tuple[Rows, Rows]:
    """Two, since all the columns together are wider than a page or a terminal."""
    edges = [["Opponent", "Edge", "Passing hands", "Hold hands"]]
    rates = [["Opponent", "Matches won", "Moons shot", "Conceded", "Q♠ taken"]]
    for each in report.edges.values():
        shares = each.moons_shot, each.moons_conceded, each.queens_taken
        edges.append([each.opponent, *map(_edge, (each, each.passing, each.hold))])
        rates.append([each.opponent, _wins(each), *(f"{share:.1%}" for share in shares)])
    return edges, rates


def explanation(report: Report) -> str:
    return (
        "The policy plays alone against three of each opponent. Its edge is their mean points a "
        "hand minus its own, and an equal player wins 25% of matches. Moons and queens are shares "
        f"of hands. {_describe_intervals(report)}"
    )


def _describe_intervals(report: Report) -> str:
    seeds = len(report.policies)
    fewest = min(each.deals for each in report.edges.values())
    cover = "The 95% intervals cover the deals, and not the spread between training runs."
    if seeds > 1:
        cover = f"Figures are means of {seeds} seeds, and the 95% intervals cover seeds and deals."
    slow = f" An opponent with no matches played {fewest:,} deals."
    return cover + slow * (fewest < report.protocol.deals)


def _unquoted(warning: str) -> str:
    """Without the backticks that keep a name from being read as Markdown."""
    return warning.replace("`", "")


def versions(report: Report) -> str:
    return ", ".join(f"{name} {version}" for name, version in report.versions.items())


def as_latex(report: Report) -> str:
    caption = [
        f"Report on {markup.latex_name(report.name)}.",
        latex(explanation(report)),
        latex(f"Protocol {report.protocol}; hearts-env {report.versions['hearts-env']}."),
        *(rf"\textbf{{Warning:}} {latex(_unquoted(warning))}" for warning in report.warnings),
    ]
    lines = [
        f"% {escaped(report.command)}",
        f"% {versions(report)}",
        r"% It needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering\small",
        r"\caption{" + "\n".join(caption) + "}",
        *(f"\\par\\medskip\n{markup.latex_tabular(rows)}" for rows in tables(report)),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_svg(report: Report) -> str:
    standings = list(report.edges.values())
    series: Series = {
        "all hands": standings,
        "passing hands": [each.passing for each in standings],
        "hold hands": [each.hold for each in standings],
    }
    notes = [
        *(f"Warning: {_unquoted(warning)}" for warning in report.warnings),
        _describe_intervals(report),
        f"Protocol {report.protocol}.",
        versions(report),
        report.command,
    ]
    return edge_chart(report.name, [each.opponent for each in standings], series, notes)
