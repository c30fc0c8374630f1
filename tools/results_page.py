"""Play the ratings and the baselines' reports, and rewrite docs/results.md from them.

`make results` trains the baselines and then runs this. Only the text between a page's
`<!-- begin NAME -->` and `<!-- end -->` changes.
"""

import contextlib
import json
import re
from pathlib import Path
from statistics import fmean

import click

from hearts_baselines import Config
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import NASH_CONV, read_log
from hearts_env import report, round_robin
from hearts_env.arena.display import describe_misfit
from hearts_env.arena.report.documents import signed, versions, with_margin
from hearts_env.arena.report.figure import edge_chart
from hearts_env.arena.report.markup import code, markdown_table
from hearts_env.arena.report.protocol import DEALS
from hearts_env.policies.registry import POLICIES

ROOT = Path(__file__).resolve().parent.parent
PAGE, FIGURE = ROOT / "docs/results.md", ROOT / "docs/images/baselines.svg"
METHODS, SEEDS = ("ppo", "mmd", "dqn"), (0, 1, 2)
BASELINES = (*METHODS, "mlp", "gru")
FLAGS = {"start": None, "method": "ppo", "network": "cards", "encoder": "cards", "steps": None}
NAMES = tuple(POLICIES)
ZERO = "advanced-v0"
HEADLINE = ("beginner-v0", "advanced-v1", "expert-v0", "expert-v1", "master-v1")


@click.command(context_settings={"show_default": True})
@click.argument("runs", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--part", type=click.Choice(["ratings", "baselines"]), help="[default: both]")
@click.option("--deals", default=10_000, help="For each pairing of the quick policies.")
@click.option("--search-deals", default=400, help="For each of search's pairings.")
@click.option("--master-deals", default=2000, help="For each version of master.")
@click.option("--report-deals", default=DEALS)
def main(
    runs: Path,
    part: str | None,
    deals: int,
    search_deals: int,
    master_deals: int,
    report_deals: int,
) -> None:
    """RUNS holds the folders ppo-0, ppo-1 and so on."""
    if part != "ratings":
        with contextlib.chdir(runs):
            write_baselines(report_deals)
            write_endgames()
    if part != "baselines":
        only = {
            "random-v0": {"beginner-v0": deals},
            # search does best against the bot in its playouts, so it also meets two others.
            "search-v0": dict.fromkeys(("advanced-v0", "advanced-v1", "expert-v1"), search_deals),
            "master-v0": {"expert-v0": master_deals},
            "master-v1": {"expert-v1": master_deals},
        }
        write_ratings(deals, only)


def write_ratings(deals: int, only: dict[str, dict[str, int]]) -> None:
    table = round_robin(NAMES, deals, only=only)
    ratings = table.ratings(ZERO)
    order = sorted(range(len(NAMES)), key=lambda place: -ratings[NAMES[place]].rating)
    columns = [place for place in order if NAMES[place] not in only]
    rated = [["Policy", "Rating", "95% interval", "Opponents", "Deals against each"]]
    edges = [["Edge over", *(code(NAMES[place]) for place in columns)]]
    for place in order:
        name, results = NAMES[place], table.results[place]
        rating, (low, high) = ratings[name].rating, ratings[name].ci95
        met = only.get(name) or {other: deals for other in NAMES if other not in (name, *only)}
        interval = f"{signed(low)} to {signed(high)}" if name != ZERO else ""
        rated.append([name, signed(rating), interval, str(len(met)), f"{min(met.values()):,}"])
        cells = (results[column] for column in columns)
        edges.append([name, *(with_margin(r.edge, r.ci95[1]) if r else "" for r in cells)])
    few = [f"--only {name} {other} {n}" for name in only for other, n in only[name].items()]
    lines = [f"hearts round-robin --deals {deals} --zero {ZERO}", " ".join(NAMES), *few]
    command = "```sh\n" + " \\\n    ".join(lines) + "\n```"
    fill(PAGE, "ratings", markdown_table(rated), command)
    fill(PAGE, "edges", markdown_table(edges), describe_misfit(table.misfit(), code))
    headline = [
        [name, with_margin(ratings[name].rating, ratings[name].ci95[1])] for name in HEADLINE
    ]
    fill(ROOT / "README.md", "ratings", markdown_table([["Policy", "Rating"], *headline]))


def write_baselines(deals: int) -> None:
    runs = {name: seeds_of(name) for name in BASELINES}
    reports = {name: report([run.policy for run in runs[name]], deals=deals) for name in runs}
    first = reports[BASELINES[0]]
    notes = [f"Protocol {first.protocol}.", f"Versions: {versions(first)}."]
    series = {name: list(each.edges.values()) for name, each in reports.items()}
    title = f"The baselines, over {len(SEEDS)} seeds each"
    FIGURE.write_text(edge_chart(title, first.protocol.rungs, series, notes), "utf-8")
    rows = [["Edge over", *map(code, first.protocol.rungs), "Steps", "CPU seconds"]]
    for name, standings in series.items():
        edges = (with_margin(each.edge, each.ci95[1]) for each in standings)
        ends = [read_log(run.log)[-1] for run in runs[name]]
        steps, seconds = (fmean(end[column] for end in ends) for column in ("steps", "cpu_seconds"))
        rows.append([name, *edges, f"{steps / 1e6:.0f}M", f"{seconds:.0f}"])
    commands = shell([*map(train_command, BASELINES), first.command])
    warnings = (
        f"**Warning for {code(n)}:** {line}" for n in reports for line in reports[n].warnings
    )
    fill(PAGE, "baselines", markdown_table(rows), *warnings, commands, " ".join(notes))


def write_endgames() -> None:
    rows = [["NashConv", *(f"Seed {seed}" for seed in SEEDS), "Mean"]]
    for method in METHODS:
        found = [read_log(run.log)[-1][NASH_CONV] for run in seeds_of(f"endgame-{method}")]
        rows.append([method, *(f"{value:.3f}" for value in (*found, fmean(found)))])
    commands = shell([train_command(f"endgame-{method}") for method in METHODS])
    fill(PAGE, "endgames", markdown_table(rows), commands)


def seeds_of(name: str) -> list[Folder]:
    return [Folder(Path(f"{name}-{seed}")) for seed in SEEDS]


def train_command(name: str) -> str:
    """From what the run recorded, less the flags that have their defaults."""
    config = json.loads(seeds_of(name)[0].config.read_bytes())
    flags = [f"--{flag} {config[flag]}" for flag in FLAGS if config.get(flag) != FLAGS[flag]]
    flags += [f"--set width={config['width']}"] * (config["width"] != Config.DEFAULTS["width"])
    return f"hearts train {' '.join(flags)} --seed SEED --out {name}-SEED"


def shell(lines: list[str]) -> str:
    return "\n".join(["```sh", *lines, "```"])


def fill(page: Path, name: str, *paragraphs: str) -> None:
    begin, end = f"<!-- begin {name} -->", "<!-- end -->"
    before, after = re.split(f"(?s){begin}.*?{end}", page.read_text("utf-8"))
    page.write_text(before + "\n\n".join([begin, *paragraphs, end]) + after, "utf-8")


if __name__ == "__main__":
    main()
