"""One update of AgileRL's PPO on the Gymnasium vector environment.

Install it with `pip install agilerl peft`, since AgileRL 2.58.0 imports `peft` without asking for
it. It pins a TensorDict that current TorchRL cannot use, so keep the two in separate environments.

Keep `use_gae=False`. AgileRL's GAE reads the end of an episode one step early, so the reward at the
end of a hand never reaches the cards that earned it. Keep `autoreset_mode="SameStep"` too, or it
learns from each reset step as if that were a move.

AgileRL reads the mask only from `info["action_mask"]`, which the Gymnasium environments always
fill. PettingZoo's fill it with `flat=True`.
"""

import gymnasium
from agilerl.algorithms import PPO
from agilerl.rollouts import collect_rollouts

from hearts_env import evaluate
from hearts_env.integrations import as_policy

envs = gymnasium.make_vec("hearts_env:Hearts-v0", 16, flat=True, autoreset_mode="SameStep")
agent = PPO(
    envs.single_observation_space,
    envs.single_action_space,
    num_envs=16,
    learn_step=1024,
    rollout_buffer_config={"use_gae": False},
)
collect_rollouts(agent, envs)
agent.learn()  # one update


def scores(observations):
    features = agent.actor.extract_features(agent.preprocess_observation(observations))
    return agent.actor.head_net.wrapped(features)


print(evaluate(as_policy(scores), against="random", deals=200))
