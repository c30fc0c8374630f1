"""Move a checkpoint's weights part of the way towards those of a close relative."""

from pathlib import Path

import click
import torch

from hearts_env.networks.files import POLICY, read_header
from hearts_env.policies.pytorch import load_checkpoint

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("start", type=FILE)
@click.argument("towards", type=FILE)
@click.argument("out", type=FILE)
@click.option("--share", type=click.FloatRange(0, 1), required=True)
def main(start: Path, towards: Path, out: Path, share: float) -> None:
    policy, other = load_checkpoint(start), load_checkpoint(towards)
    if policy.shape != other.shape:
        raise click.UsageError(f"{start} and {towards} are networks of different shapes.")
    with torch.no_grad():
        for ours, theirs in zip(policy.actor.parameters(), other.actor.parameters(), strict=True):
            ours.lerp_(theirs, share)
    runs = [read_header(path, POLICY)[0]["training"] for path in (start, towards)]
    policy.save(out, {"blend_of": runs, "share": share})


if __name__ == "__main__":
    main()
