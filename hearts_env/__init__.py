"""The card game Hearts for reinforcement learning."""

import gymnasium

from hearts_env import hearts_v0
from hearts_env.arena import Result, compare, evaluate, report, round_robin
from hearts_env.arena.reviewing import review
from hearts_env.cards import Card
from hearts_env.encoders import make_encoder
from hearts_env.errors import IllegalAction
from hearts_env.game import Game
from hearts_env.policies import Policy, Pool, make_policy
from hearts_env.records import Record, read_records, record_arrays, write_records
from hearts_env.rules import Rules
from hearts_env.search.belief import Belief
from hearts_env.simulator.collector import Collector
from hearts_env.simulator.games import Games
from hearts_env.simulator.tables import Tables
from hearts_env.view import View, Views

__all__ = [
    "Belief",
    "Card",
    "Collector",
    "Game",
    "Games",
    "IllegalAction",
    "Policy",
    "Pool",
    "Record",
    "Result",
    "Rules",
    "Tables",
    "View",
    "Views",
    "compare",
    "evaluate",
    "hearts_v0",
    "make_encoder",
    "make_policy",
    "read_records",
    "record_arrays",
    "report",
    "review",
    "round_robin",
    "write_records",
]

gymnasium.register(
    "Hearts-v0",
    entry_point="hearts_env.envs.gym:HeartsEnv",
    vector_entry_point="hearts_env.envs.vector:HeartsVectorEnv",
)
