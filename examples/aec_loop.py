"""One hand in PettingZoo's loop, with random legal cards for all four seats."""

from hearts_env import hearts_v0

env = hearts_v0.env(render_mode="ansi")
env.reset(seed=0)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent} took {info['score']} points, for a reward of {reward:+.2f}")
        action = None
    else:
        action = env.action_space(agent).sample(observation["action_mask"])
    env.step(action)
print(env.render())
