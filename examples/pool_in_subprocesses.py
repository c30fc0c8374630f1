"""Change a pool of opponents inside SB3's and Gymnasium's subprocesses.

Each process has a copy of the pool, which is its environment's `opponents`, and both libraries can
call a wrapper's methods in every process. A member that you send must pickle, as a name, a
checkpoint's path and an `as_policy` of a module all do.

SB3's `set_attr` writes to the outermost wrapper, where Hearts can neither see it nor refuse it, so
it never changes the opponents or any other keyword.
"""

import gymnasium
from stable_baselines3.common.vec_env import SubprocVecEnv

from hearts_env import Pool


class League(gymnasium.Wrapper):
    def add(self, policy, weight, name):
        self.unwrapped.opponents.add(policy, weight, name)

    def reweight(self, weights):
        self.unwrapped.opponents.weights.update(weights)

    def results(self):
        return self.unwrapped.opponents.results


def make():
    return League(gymnasium.make("hearts_env:Hearts-v0", opponents=Pool({"beginner": 1})))


# Where there is no fork, leave it out and put the rest under `if __name__ == "__main__":`.
sb3_envs = SubprocVecEnv([make] * 2, start_method="fork")
gymnasium_envs = gymnasium.vector.AsyncVectorEnv([make] * 2, context="fork")

for envs, call in ((sb3_envs, sb3_envs.env_method), (gymnasium_envs, gymnasium_envs.call)):
    call("add", "intermediate", 1, "newcomer")
    call("reweight", {"beginner": 0})
    envs.reset()
    for _ in range(16):
        envs.step([mask.argmax() for mask in call("action_masks")])
    assert [results["newcomer"].episodes for results in call("results")] == [3, 3]
    envs.close()
