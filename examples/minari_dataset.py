"""Record a bot's play as a Minari data set. Install it with `pip install "minari[create,hdf5]"`.

Each observation is a fresh array, and `info` has the same numeric keys from the reset on. Minari
needs both, so a wrapper of your own must keep to them.

Minari stores the environment's keywords as JSON. If you name the opponents, rules and encoder with
strings or plain dicts, `dataset.recover_environment()` replays any episode from its seed.
"""

import gymnasium
import minari

from hearts_env import make_policy

teacher = make_policy("advanced-v0")
env = minari.DataCollector(gymnasium.make("hearts_env:Hearts-v0"), record_infos=True)
for seed in range(10):
    _, info = env.reset(seed=seed)
    while info["action_mask"].any():
        *_, info = env.step(int(teacher.choose(env.unwrapped.game.view())))
dataset = env.create_dataset("hearts/advanced-v0", algorithm_name=teacher.name)
print(dataset.total_steps, dataset[0].observations["action_mask"].shape)
