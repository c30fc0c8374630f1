"""What a report plays. Papers compare their reports, so a change here needs a new `NAME`."""

import dataclasses

from hearts_env.game.rules import Rules, describe_rules
from hearts_env.policies.names import shipped_name
from hearts_env.policies.registry import without_version

NAME = "report-v0"
BOTS = ("beginner-v0", "intermediate-v0", "advanced-v0", "advanced-v1")
NETWORKS = ("expert-v0", "expert-v1")
OPPONENTS = (*BOTS, *NETWORKS)
DEALS, SEED = 2500, 0
OWN_SEATS = 1  # two copies of a policy spoil each other's moons, which hides a specialist
DEALS_A_MATCH = 10  # a match has about ten hands
SLOW = ("search", "master")  # these play fewer deals, and no matches
SLOWER_BY = 10
FEWEST = 2  # deals or matches, for there to be an interval


@dataclasses.dataclass(frozen=True)
class Setup:
    """How a report was measured."""

    name: str
    rungs: tuple[str, ...]  # the opponents, from the weakest to the strongest
    deals: int
    matches: int
    seats: int
    seed: int
    rules: Rules
    changed: tuple[str, ...]  # the settings that differ from the named protocol's

    def __str__(self) -> str:
        changed = f" with other {' and '.join(self.changed)}" if self.changed else ""
        return (
            f"{self.name}{changed}: {self.deals:,} duplicate deals and {self.matches:,} matches, "
            f"seats={self.seats}, seed {self.seed}, rules {describe_rules(self.rules)}"
        )

    def lengths(self, opponent: str) -> dict[str, int]:
        """How many of each kind of episode are played against the policy of this name."""
        if (name := shipped_name(opponent)) and without_version(name.target) in SLOW:
            return {"hand": max(self.deals // SLOWER_BY, FEWEST)}
        return {"hand": self.deals, "match": self.matches}


def make_protocol(deals: int, seed: int, rules: Rules) -> Setup:
    differs = {"deals": deals != DEALS, "seed": seed != SEED, "rules": rules != Rules()}
    changed = tuple(name for name in differs if differs[name])
    matches = max(deals // DEALS_A_MATCH, FEWEST)
    return Setup(NAME, OPPONENTS, deals, matches, OWN_SEATS, seed, rules, changed)
