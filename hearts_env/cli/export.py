"""`hearts export`."""

from pathlib import Path

import click

from hearts_env.agents.checkpoints import shipped_weights
from hearts_env.cli.console import notice
from hearts_env.names import versioned
from hearts_env.policies.loading import check_is_file, load_with_pytorch
from hearts_env.policies.options import parse_options, split_path
from hearts_env.policies.registry import POLICIES


@click.command("export")
@click.argument("checkpoint")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--network", metavar="module:Class", help="If the network is your own.")
@click.option("--encoder", metavar="module:attribute", help="If the encoder is your own.")
def export_command(checkpoint: str, out: Path, **given: str | None) -> None:
    """Write a checkpoint, or expert, as an ONNX file that plays without PyTorch."""
    name, options = split_path(checkpoint)
    keywords = parse_options(name, options, given) | {k: v for k, v in given.items() if v}
    path = shipped_weights(name) if versioned(name) in POLICIES else Path(name)
    if versioned(name) in POLICIES and not path.exists():
        raise ValueError(f"{name} is not a network, so it cannot be exported.")
    check_is_file(path)
    load_with_pytorch("hearts export", path, **keywords).export(out)
    notice(f"Saved {out}.")
