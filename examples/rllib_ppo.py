"""RLlib's PPO in self-play, with two env runners. On a cluster, only their number changes.

To run on a cluster, install this package with the `rllib` extra on every node. Run `ray start
--head` on one node and `ray start --address=HEAD:6379` on the others. Then raise `num_env_runners`
and the batch size, and run this script with `RAY_ADDRESS=auto`. Name opponents and encoders by
string, and put any checkpoint at the same path on every node. Each node compiles the kernels on
first use. No run across machines has been measured.

To keep Ray on one machine, stop three things that it does by default:

- It listens on the network, unless `RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0` is set, as it is below.
- It may report usage, unless `RAY_USAGE_STATS_ENABLED=0` is set.
- It asks cloud metadata servers where it runs, even with reporting off, unless the file
  `~/ray_bootstrap_config.yaml` holds `provider: {type: local}`.
"""

import os

# Left alone, Ray listens on the machine's network address. It reads this when it is imported.
if "RAY_ADDRESS" not in os.environ:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # loopback only, on Linux too

from ray.rllib.algorithms.ppo import PPOConfig

from hearts_env import evaluate
from hearts_env.integrations.rllib import as_policy, self_play

config = (
    self_play(PPOConfig(), encoder="cards", dense=True)
    .env_runners(num_env_runners=2, num_envs_per_env_runner=16)
    .training(train_batch_size_per_learner=2048, minibatch_size=256, num_epochs=2)
    .training(lr=3e-3, gamma=1, lambda_=0.85)
    .debugging(seed=0)
)
ppo = config.build_algo()
steps = 0
while steps < 40_000:
    steps = ppo.train()["num_env_steps_sampled_lifetime"]
print(evaluate(as_policy(ppo, "cards"), against="beginner-v0", seats=2))
ppo.stop()
