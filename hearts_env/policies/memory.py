"""Scoring cards by a network, and keeping a state for each seat if the network has memory.

A subclass of `NetworkScorer` implements `inputs` and `run`, and `first_state` if it has memory.
Tables keep their seats' states themselves, and call `act_from`. For any other caller the policy
keeps them, by `view.key`.
"""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue
from hearts_env.engine.cards import SEATS
from hearts_env.engine.state import PASSING
from hearts_env.game.view import View, Views
from hearts_env.policies.protocol import States, no_states
from hearts_env.policies.scoring import ScoringPolicy

SEATS_KEPT, DECISIONS_KEPT = 1 << 14, 32  # a seat makes at most 15 decisions in a hand


class NetworkScorer(ScoringPolicy):
    """How the state of a network with memory is kept.

    A network has memory if it has the method `initial_state(n)`, which gives a tensor of shape
    `(n, ...)` or a tuple of them, the same for every seat. It is then called as
    `network(observation, action_mask, state)`, and returns `scores, state` with the state in the
    same shapes.

    A state belongs to one seat for one episode, so it lasts through a match, even for a network
    that was trained on single hands. It advances at each decision that has more than one legal
    card, whether or not the tables use `skip_forced`. Close calls are not scored again, since a
    state carries its own rounding, so the batch size may tip a near tie.

    - Environments and the arena keep the states with their tables. A step that raises puts them
      back, and a copy of an environment has its own, so one policy can serve any number of them.
    - In a playout, or an episode from a position, it knows nothing from before that position. The
      real seat's state is neither read nor changed.
    - At the browser table, it knows the decisions that it has made for that seat in this match.
    - For a hint, a replay or `hearts advise`, it is first shown the seat's earlier decisions in
      this hand, with the pass picked in the cards' order.
    - In your own calls, it knows the decisions that led to a view if it was asked about them under
      the same `View.key`. Asking twice advances the state once. Asking about an earlier view takes
      the state back, by at most 32 decisions, so a search may look ahead along one line at a time.
      Different views with one key are refused in one batch, so search many worlds with
      `Games.playout`.

    It is refused as an opponent on a device, as a review's judge and by `exploitability`. An
    evaluation that it played in cannot be resumed in the middle of a match.
    """

    def __init__(self, name: str, temperature: float = 0, seed: int | None = 0) -> None:
        super().__init__(name, temperature, seed)
        self._by_key = StatesByKey()

    def inputs(self, views: Views) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """The observations and the action masks."""
        raise NotImplementedError

    def run(self, observation: NDArray[Any], mask: NDArray[Any], *state: Any) -> Sequence[Any]:
        """The network's (n, 52) scores, and then each part of its next state."""
        raise NotImplementedError

    def first_state(self, n: int) -> Sequence[NDArray[Any]]:
        """Each part of the network's initial state, for `n` seats."""
        raise NotImplementedError

    def scores(self, views: Views) -> NDArray[Any]:
        if not self.has_memory:
            return self.run(*self.inputs(views))[0]
        decisions = _decisions(views)
        states = self._by_key.before(decisions)
        scores = self.scores_from(views, states)
        self._by_key.keep(decisions, states)
        return scores

    def act_from(self, views: Views, states: States) -> NDArray[np.int64]:
        return self._pick(views, self.scores_from(views, states))[0]

    def scores_from(self, views: Views, states: States) -> NDArray[Any]:
        """Advances `states` in place, where a seat has more than one legal card."""
        if not self.has_memory:
            return self.scores(views)
        choosing = _has_choice(views)
        rows = self._unpack(states)
        names = rows.dtype.names or ()
        scores, *after = self.run(*self.inputs(views), *(rows[name].copy() for name in names))
        for name, part in zip(names, after, strict=True):
            if not np.can_cast(part.dtype, rows[name].dtype, "same_kind"):
                raise BadValue(
                    f"{self.name} returned a state of {part.dtype}, where initial_state gives "
                    f"{rows[name].dtype}."
                )
            rows[name] = part
        as_bytes = rows.view(f"V{rows.itemsize}")[choosing].tolist()
        states[choosing] = np.fromiter(as_bytes, object)
        return scores

    def forget(self, views: Iterable[View]) -> None:
        """Free the states that your own calls have left for some seats.

        Otherwise they are kept for the 16,384 seats that it was last asked about, or four times its
        largest batch if that is more.

        Args:
            views: A view of each of those seats.
        """
        self._by_key.forget(Views.of(views).keys.tolist())

    def _unpack(self, states: States) -> NDArray[Any]:
        """A record for each seat, with a field for each part of the state."""
        parts = self.first_state(len(states))
        rows = np.empty(len(states), [("", part.dtype, part.shape[1:]) for part in parts])
        for name, part in zip(rows.dtype.names or (), parts, strict=True):
            rows[name] = part
        begun = states.astype(np.bool_)
        whole = f"V{rows.itemsize}"
        rows.view(whole)[begun] = np.frombuffer(b"".join(states[begun]), whole)
        return rows


class Decision(NamedTuple):
    """Enough of a view to tell whether another follows from it."""

    key: int
    has_choice: bool
    first_hand: int
    hand_index: int
    deal: tuple[int, ...]  # the seat, its cards, the direction and the totals
    passed: int
    seen: bytes  # the cards received, and then those played

    def leads_to(self, later: "Decision") -> bool:
        if self.hand_index != later.hand_index:
            return later.first_hand <= self.hand_index < later.hand_index
        extended = not self.passed & ~later.passed and later.seen.startswith(self.seen)
        return self != later and self.deal == later.deal and extended


class StatesByKey:
    """Each key's latest decisions, with the state after each.

    A view starts from the last decision that led to it. So asking about a view again, or about an
    earlier one, gives the same answer, and a new episode under an old key starts afresh.
    """

    def __init__(self) -> None:
        self._lines: OrderedDict[int, list[tuple[Decision, bytes]]] = OrderedDict()
        self._limit = SEATS_KEPT

    def __len__(self) -> int:
        return len(self._lines)

    def before(self, decisions: Sequence[Decision]) -> States:
        if len({each.key for each in decisions}) < len({*decisions}):
            raise BadValue(
                "A network with memory keeps one state for each view.key, and different views in "
                "this batch share a key. Ask about a seat's decisions one at a time, give each "
                "game its own seed, or use Games.playout for copies of one game."
            )
        states = no_states(len(decisions))
        for row, decision in enumerate(decisions):
            if line := self._leading_to(decision):
                states[row] = line[-1][1]
        return states

    def keep(self, decisions: Sequence[Decision], states: States) -> None:
        for decision, state in zip(decisions, states, strict=True):
            line = self._leading_to(decision)  # even a forced card rules out other lines of play
            if decision.has_choice:
                line.append((decision, state))
            self._lines[decision.key] = line[-DECISIONS_KEPT:]
            self._lines.move_to_end(decision.key)
        self._limit = max(self._limit, SEATS * len(decisions))
        while len(self._lines) > self._limit:
            self._lines.popitem(last=False)

    def forget(self, keys: Iterable[int]) -> None:
        for key in keys:
            self._lines.pop(key, None)

    def _leading_to(self, decision: Decision) -> list[tuple[Decision, bytes]]:
        line = [*self._lines.get(decision.key, ())]
        while line and not line[-1][0].leads_to(decision):
            line.pop()
        return line


def _has_choice(views: Views) -> NDArray[np.bool_]:
    legal = views.packed["legal"]
    return legal & (legal - 1) != 0


def _decisions(views: Views) -> list[Decision]:
    packed = views.packed
    seats, passed, received = packed["seat"], packed["passed"], packed["received"]
    dealt = (packed["hand"] | packed["played"][np.arange(len(views)), seats] | passed) & ~received
    deals = np.column_stack([seats, dealt, packed["direction"], packed["scores"]])
    cards = np.hstack([received.copy()[:, None].view(np.int8), packed["play_cards"]])
    lengths = np.where(packed["phase"] == PASSING, 0, received.itemsize + packed["play_count"])
    seen = [row[:length].tobytes() for row, length in zip(cards, lengths, strict=True)]
    heads = views.keys, _has_choice(views), packed["first_hand"], packed["hand_index"]
    columns = *(each.tolist() for each in heads), map(tuple, deals.tolist()), passed.tolist(), seen
    return [*map(Decision, *columns)]
