"""Record a hand as a video.

This needs the `viz` extra and `moviepy`, but no display.
"""

import gymnasium
from gymnasium.wrappers import RecordVideo

env = RecordVideo(gymnasium.make("hearts_env:Hearts-v0", render_mode="rgb_array"), "videos")
observation, info = env.reset(seed=0)
while info["action_mask"].any():
    observation, *_, info = env.step(env.action_space.sample(info["action_mask"]))
env.close()
