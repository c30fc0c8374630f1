"""`hearts report`."""

from typing import Any

import click

from hearts_env.arena import display
from hearts_env.arena.report import documents, folder, protocol
from hearts_env.arena.report.report import report
from hearts_env.cli import options
from hearts_env.cli.console import progress_bar, results
from hearts_env.common.notices import notice


@click.command("report", epilog=options.policies_help())
@click.argument("policies", nargs=-1, required=True, metavar="POLICY...")
@click.option("--out", type=options.FOLDER, help="A folder for JSON, Markdown, LaTeX and a figure.")
@click.option("--overwrite", is_flag=True, help="Write to --out even if it holds something else.")
@click.option("--name", help="What the tables and the figure call the method.")
@click.option("--add", multiple=True, metavar="POLICY", help="One more opponent, such as search.")
@click.option(
    "--deals",
    default=protocol.DEALS,
    show_default=True,
    help="How many deals to play against each opponent.",
)
@options.seed_option
@options.trained_rules_option
@options.threads_option
@options.json_option
def report_command(policies: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Measure a policy by a fixed protocol, for a paper.

    Several policies count as seeds of one method. A report with other --deals, --seed or --rules
    says so, since it cannot be compared with a standard one. This is `report` in Python, which
    describes the protocol and the files, and --json prints the fields of its `Report`.
    """
    with progress_bar("Games", 100) as progress:
        finished = report(policies, progress=progress, **settings)
    if as_json:
        click.echo(display.as_json(finished))
    else:
        results.print(*documents.figure_blocks(finished))
    if settings["out"]:
        notice(f"Saved {', '.join(folder.FORMS)} in {settings['out']}.")
