"""The two Monte Carlo searches: `search` plays out with a bot, and `master` with a network."""

from hearts_env.policies.registry import load_shipped, register
from hearts_env.search.heuristic import Search
from hearts_env.search.master import Master
from hearts_env.search.master_v0 import MasterV0

KERNEL_LABEL = "the search"


def _master_v0(seed: int, **options: int) -> MasterV0:
    return MasterV0(load_shipped("expert-v1", seed), seed, **options)


def _master(_seed: int, **options: int) -> Master:
    return Master(**options)


register(
    "search-v0",
    Search,
    "Plays out many guesses at the hidden hands.",
    "worlds",
    after="advanced-v1",
)
register("master-v0", _master_v0, "Searches with expert-v1, over likely hands.", "worlds")
register("master-v1", _master, "Also plays to win the match, and reads weak players.", "worlds")
