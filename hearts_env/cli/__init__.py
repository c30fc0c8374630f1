"""The `hearts` command."""

import io
import os
import sys
import warnings
from typing import Any

import click

from hearts_env.cli.advise import advise_command
from hearts_env.cli.bench import bench_command
from hearts_env.cli.check import check_command
from hearts_env.cli.evaluation import compare_command, eval_command, round_robin_command
from hearts_env.cli.exploit import exploit_command
from hearts_env.cli.exploitability import exploitability_command
from hearts_env.cli.export import export_command
from hearts_env.cli.failures import describe
from hearts_env.cli.generate import generate_command
from hearts_env.cli.report import report_command
from hearts_env.cli.review import review_command
from hearts_env.cli.train import train_command
from hearts_env.cli.web import play_command, replay_command
from hearts_env.common.notices import notice
from hearts_env.common.printing import STAND_INS

INTERRUPTED = 130


class _Hearts(click.Group):
    """Turns a failure into one message."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors=STAND_INS)
        return super().main(*args, **kwargs)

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
            notice(f"Error: {describe(error)}")
            ctx.exit(1)


@click.group(cls=_Hearts, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hearts-env", prog_name="hearts-env")
@click.option("--traceback", "show_traceback", is_flag=True, help="Show where an error came from.")
def main(show_traceback: bool) -> None:
    """Train, measure and play Hearts agents.

    Results go to standard output, and progress and notices to standard error. When your own code
    raises an error, a command prints its file and line.
    """
    sys.path.append(os.getcwd())  # so that module:attribute finds the user's own files


for command in (
    train_command,
    eval_command,
    compare_command,
    round_robin_command,
    report_command,
    exploit_command,
    exploitability_command,
    advise_command,
    export_command,
    generate_command,
    check_command,
    review_command,
    play_command,
    replay_command,
    bench_command,
):
    main.add_command(command)
