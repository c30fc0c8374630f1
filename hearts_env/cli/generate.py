"""`hearts generate`."""

from typing import Any

import click

from hearts_env.arena.generation import generate
from hearts_env.cli import options
from hearts_env.cli.console import progress_bar
from hearts_env.common.notices import notice


@click.command("generate", epilog=options.policies_help())
@click.argument("policies", nargs=-1, required=True, metavar="POLICY...")
@click.option("--hands", type=int, required=True, help="How many, each with a deal of its own.")
@click.option(
    "--out", type=options.FILE_TO_WRITE, required=True, help="A .parquet, .jsonl or .jsonl.gz file."
)
@click.option("--overwrite", is_flag=True, help="Replace --out if it exists.")
@options.seed_option
@options.rules_option
@options.episode_option
@options.threads_option
def generate_command(policies: tuple[str, ...], **settings: Any) -> None:
    """Play hands to learn from, with one policy in every seat or four from North."""
    try:
        with progress_bar("Hands", settings["hands"]) as progress:
            generate(policies, progress=progress, **settings)
    except FileExistsError as error:
        raise FileExistsError(f"{error} To replace it, add --overwrite.") from None
    notice(f"Saved {settings['hands']:,} hands in {settings['out']}.")
