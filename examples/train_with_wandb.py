"""Log a run to Weights & Biases. `wandb sync` uploads an offline run later."""

import os

os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # so that nothing leaves this machine

import wandb

from hearts_baselines import ppo

config = ppo.PPOConfig(steps=500_000, evaluations=4, curve_deals=200)

with wandb.init(project="hearts", config=config.as_json(), mode="offline") as tracked:
    ppo.train(
        config,
        "runs/wandb",
        overwrite=True,
        on_update=lambda row: tracked.log(row, step=int(row["steps"]), commit=True),
    )
    print(f"Edge over advanced-v1: {tracked.summary['edge_advanced-v1']:+.2f}")
