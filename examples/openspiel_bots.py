"""Convert a game to OpenSpiel and back, then seat OpenSpiel's MCTS bot in the arena."""

import pyspiel

from hearts_env import Game, evaluate
from hearts_env.integrations.openspiel import as_policy, from_openspiel, to_openspiel

state = to_openspiel(Game(rules="openspiel", seed=0))
state.apply_action(state.legal_actions()[0])
print(from_openspiel(state).view())

# MCTS reads all four hands. Seated here, it searches a deal guessed from what its seat has seen.
rollouts = pyspiel.RandomRolloutEvaluator(1, 0)
bot = pyspiel.MCTSBot(
    state.get_game(),
    rollouts,
    uct_c=20,
    max_simulations=50,
    max_memory_mb=100,
    solve=False,
    seed=0,
    verbose=False,
)
print(evaluate(as_policy([bot] * 4), against="random", deals=5, seats=2, rules="openspiel"))
