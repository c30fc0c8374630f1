"""`hearts export`."""

from importlib.util import find_spec
from pathlib import Path

import click

from hearts_env.common.errors import BadValue, missing_extra, one_of
from hearts_env.common.notices import notice
from hearts_env.networks.checkpoints import shipped_weights
from hearts_env.policies.loading import check_is_file
from hearts_env.policies.names import parse_policy


@click.command("export")
@click.argument("checkpoint")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--network", metavar="module:Class", help="The network's class, if it is your own.")
@click.option("--encoder", metavar="module:attribute", help="The encoder, if it is your own.")
def export_command(checkpoint: str, out: Path, **given: str | None) -> None:
    """Write a checkpoint, or expert, as an ONNX file that plays without PyTorch.

    Exporting needs the train and onnx extras, and playing the file needs only onnx. OUT must end in
    .onnx. `NetworkPolicy.export` describes the file and what a network must keep to.
    """
    name = parse_policy(checkpoint)
    path = shipped_weights(name.target) if name.kind == "shipped" else Path(name.target)
    if name.kind in ("shipped", "pool") and not path.is_file():
        raise BadValue(f"{name} is not a network, so it cannot be exported.")
    for option in name.options:
        one_of("export option", option, given)
    check_is_file(path)
    keywords = name.options | {option: value for option, value in given.items() if value}
    if not find_spec("torch"):
        raise missing_extra("hearts export", "train")
    from hearts_env.policies.pytorch import load_checkpoint

    load_checkpoint(path, keywords.get("encoder"), keywords.get("network")).export(out)
    notice(f"Saved {out}.")
