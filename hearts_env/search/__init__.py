"""The two Monte Carlo searches: `search` plays out with a bot, and `master` with a network."""

from hearts_env.policies.registry import load_shipped, register
from hearts_env.search.heuristic import Search
from hearts_env.search.master import Master

KERNEL_LABEL = "the search"


def _master(seed: int, **options: int) -> Master:
    return Master(load_shipped("expert-v1", seed), seed, **options)


register(
    "search-v0",
    Search,
    "Plays out many guesses at the hidden hands.",
    "worlds",
    after="advanced-v1",
)
register("master-v0", _master, "Searches with expert-v1, over likely hands.", "worlds")
