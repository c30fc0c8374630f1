"""The card game Hearts for reinforcement learning."""

import gymnasium

from hearts_env import encoders, hearts_v0, search  # noqa: F401  (search registers its policies)
from hearts_env.arena.evaluation import compare, evaluate, round_robin
from hearts_env.arena.exploitability.exploitability import exploitability
from hearts_env.arena.report.report import report
from hearts_env.arena.results import Result
from hearts_env.arena.review.review import review
from hearts_env.belief.belief import Belief
from hearts_env.common.errors import IllegalAction
from hearts_env.encoders import make_encoder
from hearts_env.envs import playout
from hearts_env.envs.collector import Collector
from hearts_env.envs.tables import Tables
from hearts_env.game import hooks
from hearts_env.game.cards import Card
from hearts_env.game.endgame import Endgame
from hearts_env.game.game import Game
from hearts_env.game.games import Games
from hearts_env.game.rules import Rules
from hearts_env.game.view import View, Views
from hearts_env.policies import Policy, Pool, make_policy
from hearts_env.policies.text import TextPolicy
from hearts_env.records import Dataset, Record, read_records, record_arrays, write_records
from hearts_env.render import notebook

__all__ = [
    "Belief",
    "Card",
    "Collector",
    "Dataset",
    "Endgame",
    "Game",
    "Games",
    "IllegalAction",
    "Policy",
    "Pool",
    "Record",
    "Result",
    "Rules",
    "Tables",
    "TextPolicy",
    "View",
    "Views",
    "compare",
    "evaluate",
    "exploitability",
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

hooks.encode_views = encoders.encode
hooks.play_out = playout.play_out
hooks.game_as_html, hooks.view_as_html = notebook.game_as_html, notebook.view_as_html

gymnasium.register(
    "Hearts-v0",
    entry_point="hearts_env.envs.gym:HeartsEnv",
    vector_entry_point="hearts_env.envs.vector:HeartsVectorEnv",
)
