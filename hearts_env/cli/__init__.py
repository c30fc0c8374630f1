"""The `hearts` command."""

import os
import sys
import sysconfig
import traceback
import warnings
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import click

from hearts_env.cli.bench import bench_command
from hearts_env.cli.check import check_command
from hearts_env.cli.console import notice
from hearts_env.cli.evaluation import compare_command, eval_command, round_robin_command
from hearts_env.cli.web import play_command, replay_command

PLUG_INS = "hearts_env.commands"
INTERRUPTED = 130


class _Hearts(click.Group):
    """Adds the plugged-in commands, and turns a failure into one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *entry_points(group=PLUG_INS).names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        return next((entry.load() for entry in entry_points(group=PLUG_INS, name=cmd_name)), None)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: notice(f"Warning: {message}")
                return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            notice("Interrupted.")
            ctx.exit(INTERRUPTED)
        except Exception as error:
            if ctx.params["show_traceback"]:
                raise
            notice(f"Error: {_describe(error)}")
            ctx.exit(1)


def _describe(error: Exception) -> str:
    """This package's refusals speak for themselves. A fault in the user's code needs its place."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    path = Path(place.filename)
    users = (
        path.is_file()
        and not {*path.parts} & {"hearts_env", "hearts_baselines"}
        and not any(
            path.is_relative_to(sysconfig.get_path(library)) for library in ("stdlib", "purelib")
        )
    )
    if isinstance(error, ValueError | TypeError | OSError | ImportError) and not users:
        return str(error)
    where = f"{path.name}, line {place.lineno}; hearts --traceback shows more"
    return f"{type(error).__name__}: {error} ({where})"


@click.group(cls=_Hearts, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hearts-env", prog_name="hearts-env")
@click.option("--traceback", "show_traceback", is_flag=True, help="Show where an error came from.")
def main(show_traceback: bool) -> None:
    """Train, measure and play Hearts agents."""
    sys.path.append(os.getcwd())  # so that module:attribute finds the user's own files


for command in (
    eval_command,
    compare_command,
    round_robin_command,
    check_command,
    play_command,
    replay_command,
    bench_command,
):
    main.add_command(command)
