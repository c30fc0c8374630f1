"""Search for a learning rate with Optuna, which stops the runs that fall behind."""

import optuna

from hearts_baselines import ppo
from hearts_env import evaluate

OPPONENT = "intermediate-v0"


def objective(trial: optuna.Trial) -> float:
    def on_update(row: dict[str, float]) -> None:
        if f"edge_{OPPONENT}" in row:  # only the rows with an evaluation have it
            trial.report(row[f"edge_{OPPONENT}"], int(row["steps"]))
            if trial.should_prune():
                raise optuna.TrialPruned

    rate = trial.suggest_float("learning_rate", 1e-4, 3e-2, log=True)
    config = ppo.PPOConfig(
        steps=200_000, tables=128, learning_rate=rate, evaluations=4, curve_deals=200
    )
    checkpoint = ppo.train(
        config, f"runs/sweep/{trial.number}", overwrite=True, on_update=on_update
    )
    return evaluate(checkpoint, OPPONENT, deals=1000, seats=2).edge


study = optuna.create_study(
    direction="maximize",
    sampler=optuna.samplers.TPESampler(seed=0),
    pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
)
study.optimize(objective, n_trials=5)
print(study.best_params)
