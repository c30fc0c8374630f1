"""The same episode through each interface. Seat 0's decisions and each seat's rewards are kept."""

import dataclasses

import gymnasium
import numpy as np

from hearts_env import Tables, hearts_v0


@dataclasses.dataclass
class Episode:
    shown: list = dataclasses.field(default_factory=list)
    rewards: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(4))
    score: int = 0
    truncated: bool = False

    def decide(self, observation, mask, seat=0):
        """A legal card that depends only on the observation."""
        if seat == 0:
            self.shown.append((observation, mask))
        legal = np.flatnonzero(mask)
        return legal[int(observation[:52].sum() + mask.argmax()) % len(legal)]


def through_tables(reset, **keywords):
    tables, episode = Tables(1, **keywords), Episode()
    step = tables.reset(**reset)
    while not step.done[0]:
        step = tables.step([episode.decide(step.observation[0], step.action_mask[0], step.seat[0])])
        episode.rewards += step.rewards[0]
    episode.score, episode.truncated = step.scores[0, 0], step.truncated[0]
    return episode


def through_aec(reset, **keywords):
    env, episode = hearts_v0.env(**keywords), Episode()
    env.reset(**reset)
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        seat = int(agent[-1])
        episode.rewards[seat] += reward
        if seat == 0:
            episode.score, episode.truncated = info["score"], truncated
        over = terminated or truncated
        env.step(None if over else episode.decide(seen["observation"], seen["action_mask"], seat))
    episode.game = env.unwrapped.game
    return episode


def through_gymnasium(reset, **keywords):
    env, episode = gymnasium.make("hearts_env:Hearts-v0", **keywords), Episode()
    (seen, info), terminated = env.reset(**reset), False
    while not (terminated or episode.truncated):
        action = episode.decide(seen["observation"], seen["action_mask"])
        seen, reward, terminated, episode.truncated, info = env.step(action)
        episode.rewards[0] += reward
    episode.score = info["score"]
    return episode


def through_vector(reset, **keywords):
    envs, episode = gymnasium.make_vec("hearts_env:Hearts-v0", num_envs=1, **keywords), Episode()
    (seen, info), terminated, truncated = envs.reset(**reset), [False], [False]
    while not (terminated[0] or truncated[0]):
        action = episode.decide(seen["observation"][0], seen["action_mask"][0])
        seen, rewards, terminated, truncated, info = envs.step([action])
        episode.rewards[0] += rewards[0]
    episode.score, episode.truncated = info["score"][0], truncated[0]
    return episode
