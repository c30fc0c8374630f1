"""The help of each command, as Markdown."""

import inspect
import re
import textwrap
from collections.abc import Iterator

import click

from hearts_env.cli import main
from hearts_env.cli.options import policies_help
from tools.reference.api import WIDTH, bullet

FLAGS_WIDTH = 20  # about what the flags take up before a help text
COMMANDS = {"hearts": main, **{f"hearts {name}": each for name, each in main.commands.items()}}


def command_sections() -> Iterator[str]:
    for name, command in COMMANDS.items():
        context = click.Context(command, info_name=name, **command.context_settings)
        records = (each.get_help_record(context) for each in options_of(command))
        yield f"## `{name}`"
        yield f"```text\n{name} {' '.join(command.collect_usage_pieces(context))}\n```"
        yield _with_blocks(inspect.cleandoc(command.help or ""))
        yield "\n".join(bullet(flags, _filled(text)) for flags, text in filter(None, records))
        if command is main:
            yield _with_blocks(policies_help())


def options_of(command: click.Command) -> list[click.Option]:
    return [each for each in command.params if isinstance(each, click.Option)]


def _filled(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), WIDTH - FLAGS_WIDTH, break_on_hyphens=False)


def _with_blocks(text: str) -> str:
    """A paragraph that Click is told not to wrap becomes a block of code."""
    return re.sub(r"\x08\n(.*?)(?=\n\n|\Z)", r"```text\n\1\n```", text, flags=re.DOTALL)
