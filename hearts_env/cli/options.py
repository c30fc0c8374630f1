"""Flags that several commands share."""

import json
from pathlib import Path
from typing import Any

import click

from hearts_env.game.rules import PRESETS, Rules, make_rules
from hearts_env.policies.names import FILE_OPTIONS
from hearts_env.policies.registry import POLICIES

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE_TO_READ = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_TO_WRITE = click.Path(dir_okay=False, writable=True, path_type=Path)


def parse_rules(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> Rules | None:
    """A preset's name, or a JSON object of the fields that differ from `standard`."""
    if text is None:
        return None
    try:
        return make_rules(json.loads(text) if text.lstrip().startswith("{") else text)
    except json.JSONDecodeError as error:
        raise click.BadParameter(f"The rules are not valid JSON: {error}.") from error
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


def stacked(*options: Any) -> Any:
    """One decorator that adds several options, in this order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def policies_help() -> str:
    forms = {name: (each.summary, each.options) for name, each in POLICIES.items()}
    forms["PATH"] = ("A checkpoint or ONNX file.", FILE_OPTIONS)
    forms["module:attribute"] = ("Your own function or object.", ())
    # A backspace on a line of its own tells Click not to wrap the paragraph.
    lines = [
        "A POLICY is one of these. A name with no version means the newest. Options follow a "
        "colon, as in expert:temperature=1.",
        "",
        "\b",
    ]
    for name, (summary, options) in forms.items():
        lines.append(f"{name:18}{summary}")
        if options:
            lines.append(f"{'':18}Options: {', '.join(options)}.")
    return "\n".join(lines)


rules_option = click.option(
    "--rules",
    default="standard",
    show_default=True,
    callback=parse_rules,
    help=f"A preset ({', '.join(PRESETS)}) or JSON such as '{{\"target\": 50}}'.",
)
trained_rules_option = click.option(
    "--rules",
    callback=parse_rules,
    help="A preset or JSON.  [default: those that the policy was trained under]",
)
episode_option = click.option(
    "--episode", default="hand", show_default=True, metavar="hand|match", help="What one deal is."
)
seed_option = click.option(
    "--seed", default=0, show_default=True, help="Decides all that is random."
)
threads_option = click.option(
    "--threads",
    default=1,
    show_default=True,
    help="Threads to share the work. Results stay the same.",
)
record_option = click.option(
    "--record", type=click.Path(dir_okay=False), help="Add every hand played to this file."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
minutes_option = click.option("--minutes", type=float, help="Time budget, not counting compiling.")
steps_option = click.option("--steps", type=int, help="Budget in decisions, for a repeatable run.")
workers_option = click.option("--workers", type=int, help="Processes to train in: one a core.")
resume_option = click.option("--resume", is_flag=True, help="Carry on the run in --out.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace the run in --out.")
