"""Recorded hands as frames that the page steps through."""

import io
import secrets
from collections.abc import Mapping, Sequence

import numpy as np

from hearts_env.arena.review.results import Decision, Review
from hearts_env.common.errors import whole_number
from hearts_env.engine.cards import SEATS
from hearts_env.game.game import Game, Hand, tables_of
from hearts_env.game.rules import describe_rules
from hearts_env.records.replaying import position, steps_of
from hearts_env.web import scenes
from hearts_env.web.hand_store import HandStore
from hearts_env.web.policies import OfferedPolicies
from hearts_env.web.scenes import Json
from hearts_env.web.seats import Seat

PAGE_SIZE = 50


class Replay:
    def __init__(
        self, title: str, store: HandStore, offered: OfferedPolicies, review: Review | None = None
    ) -> None:
        self.title, self.store, self.offered, self.review = title, store, offered, review
        self.advisers = offered.advisers()
        if review:
            store.take_review(review)

    def menu(self) -> Json:
        worst = _locate(next(iter(self.store.worst.values()), None))
        review = self.review
        units = review and [part.unit for part in review.parts]
        return self.offered.menu() | {
            "title": self.title,
            "hands": len(self.store),
            "page_size": PAGE_SIZE,
            "players": sorted(set().union(*self.store.players)),
            "review": review and {"player": review.player, "units": units, "worst": worst},
        }

    def listing(self, start: int, query: Mapping[str, str]) -> Json:
        found = self.store.find(query)
        page = found[start : start + PAGE_SIZE].tolist()
        return {"count": len(found), "hands": self._rows(page, query)}

    def neighbours(self, index: int, query: Mapping[str, str]) -> Json:
        """A hand's `place` in a list, and the rows around it. One that is not there comes first."""
        found = self.store.find(query)
        place = int(hits[0]) if len(hits := np.flatnonzero(found == index)) else -1
        around = {"previous": place - 1, "next": place + 1}
        there = {name: int(found[at]) for name, at in around.items() if 0 <= at < len(found)}
        rows = self._rows([*there.values()], query)
        return {"place": max(place, 0), **dict(zip(there, rows, strict=True))}

    def _rows(self, indices: Sequence[int], query: Mapping[str, str]) -> list[Json]:
        player, rows = self.store.player(query), []
        for index in indices:
            cost, worst = self.store.reviewed(index, player) or (None, None)
            rows.append(self._summary(index) | {"cost": cost, "worst": _locate(worst)})
        return rows

    def _summary(self, index: int) -> Json:
        hand = self.store[index]
        preset, ending = describe_rules(hand.rules), position(hand)
        in_match = hand.episode == "match"
        return {
            "index": index,
            "players": self.store.players[index],
            "preset": preset if isinstance(preset, str) else "custom",
            "in_match": in_match,
            "winners": scenes.winners(ending.view()) if in_match and ending.over else None,
            **scenes.sheet_row(ending.view()),
        }

    async def hand(self, index: int, seat: int, all_hands: bool, policy: str | None) -> Json:
        """A frame before the pass, before each play, and at the end, as `seat` sits."""
        hand, frames = self.store[index], []
        for step, moves in enumerate(steps_of(hand)):
            decisions = await self.decisions(index, seat, step, all_hands, policy, brief=False)
            frames.append(_frame(position(hand, moves), seat, all_hands) | {"decisions": decisions})
        frames.append(_frame(position(hand), seat, all_hands) | {"decisions": []})
        return {**self._summary(index), "frames": frames}

    async def decisions(
        self, index: int, seat: int, step: int, all_hands: bool, policy: str | None, brief: bool
    ) -> list[Json]:
        """What the seats in sight chose at one step, and what a policy makes of that."""
        hand = self.store[index]
        whole_number("seat", seat, 0, SEATS - 1)
        steps = [*steps_of(hand).items()]
        moves, choices = steps[whole_number("step", step, 0, len(steps) - 1)]
        thread = self.advisers[self.offered.find(policy)] if policy else None
        game, decisions = position(hand, moves), []
        for mover, cards in choices.items():
            if all_hands or mover == seat:
                names = scenes.names(cards)
                secret = self.is_secret(index, mover)
                advice = None
                if thread and not secret:
                    untagged = len(choices) > 1 and mover != seat  # the page tags one pass only
                    advice = await thread.compare(game, mover, cards, brief or untagged)
                differs = advice is not None and {*advice["cards"]} != {*names}
                verdict = {"advice": advice, "differs": differs, "secret": secret}
                decisions.append({"seat": mover, "cards": names, **verdict})
        return decisions

    def is_secret(self, index: int, seat: int) -> bool:
        """Whether nobody may yet know who played a seat. No policy is compared with such a one."""
        return False


class History(Replay):
    """A table's own replay. It gets a hand only once that is over, so it cannot show another."""

    def __init__(self, offered: OfferedPolicies) -> None:
        super().__init__("This table's hands", HandStore((), io.BytesIO()), offered)
        self.token = secrets.token_urlsafe(16)  # not a seat's, so a replay's link gives no seat
        self._true_names: dict[int, tuple[str, ...]] = {}  # by hand, until its match ends

    def menu(self) -> Json:
        return super().menu() | {"given_policies": [self.offered.judge], "growing": True}

    def add(self, hand: Hand, seats: Sequence[Seat]) -> None:
        self._true_names[len(self.store)] = tuple(seat.recorded_name for seat in seats)
        tables, rules = tables_of([position(hand)])
        self.store.add(tables[0], rules, tuple(seat.open_name for seat in seats))

    def tell_secrets(self, hands: int) -> None:
        """Of a match that has just ended, with that many hands."""
        for index in range(len(self.store))[-hands:]:
            self.store.players[index] = self._true_names.pop(index)

    def is_secret(self, index: int, seat: int) -> bool:
        # Comparing each level with the seat's moves would reveal which one it is.
        names = self.store.players[index]
        return self._true_names.get(index, names)[seat] != names[seat]


def _locate(decision: Decision | None) -> Json | None:
    if decision is None:
        return None
    return {name: getattr(decision, name) for name in ("hand", "step", "seat", "cost")}


def _frame(game: Game, seat: int, all_hands: bool) -> Json:
    view = game.view(seat)
    frame = scenes.scene(view)
    if all_hands:
        frame["known"] = [scenes.names(game.view(other).hand) for other in range(SEATS)]
    else:
        unplayed = scenes.names(sorted({*view.passed} - {card for _, card in view.plays}))
        frame["known"] = [unplayed if other == frame["passes_to"] else [] for other in range(SEATS)]
        frame["voids"] = scenes.voids(view)
    return frame
