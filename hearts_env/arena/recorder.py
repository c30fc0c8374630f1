"""Writing an evaluation's hands, each with the note that resuming reads."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from hearts_env.engine.state import RUNNING
from hearts_env.game.game import Hand, finished_hand
from hearts_env.game.rules import Rules
from hearts_env.policies import Policy, Pool
from hearts_env.policies.levels import CompiledBot
from hearts_env.policies.names import shipped_name
from hearts_env.policies.text import text_policies_in
from hearts_env.policies.trained import TrainedPolicy, networks_in
from hearts_env.records.record import RecordHand

# The keys of a record's note.
SEATING, CHECKPOINTS = "seating", "checkpoints"
ANSWER_KEYS = "text_decisions", "illegal_answers"

Place = tuple[int, int]  # the numbers of a deal and of a seating


class Recorder:
    """Writes each episode as it ends, or with a text policy, whose calls are dear, each hand.

    Bots and networks play a whole batch in seconds, so their hands wait for `flush`, and are
    written deal by deal.
    """

    def __init__(self, write: RecordHand, policies: Sequence[Policy], rules: Rules) -> None:
        self._write, self._rules = write, rules
        self._checksum = checkpoints_checksum(policies)
        self._has_text = any(text_policies_in(policies))
        self._is_quick = all(map(_is_quick, policies))
        self._unwritten: dict[Place, list[tuple[Hand, Sequence[str], dict[str, int]]]] = {}

    def add(self, place: Place, players: Sequence[str], table: np.void, answers: list[int]) -> None:
        """Take the hand that a table has just finished."""
        note = {SEATING: place[1]}
        if self._checksum is not None:
            note[CHECKPOINTS] = self._checksum
        if self._has_text:
            note |= zip(ANSWER_KEYS, answers, strict=True)
        hand = finished_hand(table, self._rules)
        self._unwritten.setdefault(place, []).append((hand, players, note))
        if self._has_text or (table["ending"] != RUNNING and not self._is_quick):
            self._write_out(place)

    def flush(self) -> None:
        for place in sorted(self._unwritten):
            self._write_out(place)

    def _write_out(self, place: Place) -> None:
        for record in self._unwritten.pop(place):
            self._write(*record)


def checkpoints_checksum(policies: Iterable[Policy]) -> int | None:
    """Of the files that they were loaded from, if any. A checkpoint keeps its name as it trains."""
    paths = dict.fromkeys(n.path for n in networks_in(policies) if not shipped_name(n.name))
    contents = [path.read_bytes() for path in paths if path and path.is_file()]
    return zlib.crc32(b"".join(contents)) if contents else None


def _is_quick(policy: Policy) -> bool:
    if isinstance(policy, Pool):
        return all(map(_is_quick, policy.parts()))
    return isinstance(policy, CompiledBot | TrainedPolicy)
