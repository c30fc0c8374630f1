"""Measuring policies on duplicate deals."""

from hearts_env.arena.measures import compare, evaluate, round_robin
from hearts_env.arena.reporting.playing import report
from hearts_env.arena.results import Result

__all__ = ["Result", "compare", "evaluate", "report", "round_robin"]
