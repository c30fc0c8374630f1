"""What every table on one server shares, and the choices that it offers a host."""

import dataclasses
import itertools
import secrets
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hearts_env.common.errors import BadValue, one_of, true_or_false
from hearts_env.engine.cards import SEATS
from hearts_env.game.rules import PRESETS, Rules, describe_rules
from hearts_env.records.record import RecordHand
from hearts_env.web.policies import SECRET, OfferedPolicies
from hearts_env.web.scenes import Json

LONGEST_NAME = 24
SHORT_TARGET = 50
HEARTBEAT = 2  # seconds between pings. Each end gives up on the other after missing two.


class Opponent(NamedTuple):
    name: str
    policy: str  # for a friend, the bot that stands in
    friend: bool


class TableSetup(NamedTuple):
    """A host's choices."""

    name: str
    opponents: list[Opponent]  # left, across, right
    preset: str
    short: bool
    rules: Rules

    @property
    def has_friends(self) -> bool:
        return any(opponent.friend for opponent in self.opponents)


@dataclasses.dataclass
class PlayConfig:
    offered: OfferedPolicies
    rules: Rules | None = None  # from the command line, and so the first choice
    seed: int | None = None
    record_hand: RecordHand | None = None
    move_time: float = 30  # seconds for a move, after which the others may give the seat to a bot
    heartbeat: float = HEARTBEAT
    _matches: Iterator[int] = dataclasses.field(default_factory=itertools.count, init=False)
    # A browser forgets the seats that it held under another id, since tables end with the server.
    server_id: str = dataclasses.field(default_factory=lambda: secrets.token_hex(8), init=False)

    def next_seed(self) -> int | None:
        return None if self.seed is None else self.seed + next(self._matches)

    @property
    def _presets(self) -> dict[str, Rules]:
        offered = {name: rules for name, rules in PRESETS.items() if name == describe_rules(rules)}
        if self.rules and self.rules not in offered.values():
            offered["custom"] = self.rules
        return offered

    def menu(self) -> Json:
        given = [name for name, rules in self._presets.items() if rules == self.rules]
        return {
            **self.offered.menu(),
            "judge": self.offered.judge,
            "targets": {name: rules.target for name, rules in self._presets.items()},  # by preset
            "short_target": SHORT_TARGET,
            "given_preset": given[0] if given else None,
            "longest_name": LONGEST_NAME,
            "server": self.server_id,
            "heartbeat": self.heartbeat,
        }

    def read_setup(self, message: Json) -> TableSetup:
        opponents = message.get("opponents")
        if not isinstance(opponents, list) or len(opponents) != SEATS - 1:
            raise BadValue("A table needs three opponents.")
        preset = one_of("rules preset", message.get("preset"), self._presets)
        rules = self._presets[preset]
        if short := true_or_false("short", message.get("short", False)):
            rules = dataclasses.replace(rules, target=min(rules.target, SHORT_TARGET))
        name = read_name(message.get("name"))
        return TableSetup(name, [*map(self._read_opponent, opponents)], preset, short, rules)

    def _read_opponent(self, fields: Any) -> Opponent:
        if not isinstance(fields, dict):
            raise BadValue("An opponent has a name and a policy.")
        return Opponent(
            read_name(fields.get("name")),
            self.offered.find(fields.get("policy"), SECRET),
            true_or_false("friend", fields.get("friend", False)),
        )


def read_name(text: object) -> str:
    name = "".join(filter(str.isprintable, text)).strip() if isinstance(text, str) else ""
    if not 1 <= len(name) <= LONGEST_NAME:
        raise BadValue(f"A name has 1 to {LONGEST_NAME} characters.")
    return name


def check_names(names: Sequence[str], alone: bool) -> None:
    """The host's comes first. Each page calls its own player "You", so only a lone host may be."""
    plain = [" ".join(unicodedata.normalize("NFKC", name).lower().split()) for name in names]
    if "you" in (plain[1:] if alone else plain):
        raise BadValue("Choose another name than “You”, which each player is called already.")
    for place, name in enumerate(plain):
        if name in plain[:place]:
            raise BadValue(f"Two players cannot both be called {names[place]}.")
