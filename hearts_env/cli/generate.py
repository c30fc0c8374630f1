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
    """Play hands to learn from, with one policy in every seat or four from North.

    Every hand has a deal of its own, from a stream that neither the arena nor any environment uses.
    The deals depend on --seed and not on the players or --threads, so give a second file another
    seed. With --episode match, each match's hands are together, and the last match stops at
    --hands.

    A seat that a pool fills is recorded under the name of the member that was drawn. The file
    appears only when it is whole, and `Dataset` reads it.
    """
    try:
        with progress_bar("Hands", settings["hands"]) as progress:
            generate(policies, progress=progress, **settings)
    except FileExistsError as error:
        raise FileExistsError(f"{error} To replace it, add --overwrite.") from None
    notice(f"Saved {settings['hands']:,} hands in {settings['out']}.")
