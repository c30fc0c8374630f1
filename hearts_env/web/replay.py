"""Recorded hands as frames that the page steps through."""

import tempfile
from collections.abc import Iterable
from typing import Self

import numpy as np

from hearts_env.cards import Card
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.state import TABLE
from hearts_env.errors import one_of, whole_number
from hearts_env.game import Game, Hand, finished_hand
from hearts_env.records.replaying import position
from hearts_env.records.scanning import ValidHand
from hearts_env.records.written import PICKS
from hearts_env.rules import Rules, describe_rules
from hearts_env.web import scenes
from hearts_env.web.policies import SECRET, OfferedPolicies
from hearts_env.web.scenes import Json

PAGE_SIZE = 50

Header = tuple[Rules, tuple[str, ...]]  # the rules and the players


class HandStore:
    """Checked hands by index. They wait on disk, since a file may hold millions."""

    def __init__(self, hands: Iterable[ValidHand]) -> None:
        self._tables = tempfile.TemporaryFile()  # noqa: SIM115
        self._headers: list[Header] = []
        distinct: dict[Header, Header] = {}
        for hand in hands:
            header = hand.written.rules, hand.written.players
            self._headers.append(distinct.setdefault(header, header))
            self._tables.write(hand.table.tobytes())

    def __len__(self) -> int:
        return len(self._headers)

    def __getitem__(self, index: int) -> tuple[Hand, tuple[str, ...]]:
        rules, players = self._headers[whole_number("hand", index, 0, len(self) - 1)]
        self._tables.seek(index * TABLE.itemsize)
        table = np.frombuffer(self._tables.read(TABLE.itemsize), TABLE)[0]
        return finished_hand(table, rules), players

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tables.close()


class Replay:
    def __init__(self, title: str, store: HandStore, offered: OfferedPolicies) -> None:
        if SECRET in offered.given:
            raise ValueError("mixed is a level drawn by chance. Name one level to compare with.")
        self.title, self.store, self.offered = title, store, offered
        self._policies = offered.threads()

    def menu(self) -> Json:
        file = {"title": self.title, "hands": len(self.store), "page_size": PAGE_SIZE}
        return file | self.offered.menu()

    def page(self, start: int) -> list[Json]:
        return [*map(self._summary, range(start, min(start + PAGE_SIZE, len(self.store))))]

    def _summary(self, index: int) -> Json:
        hand, players = self.store[index]
        preset = describe_rules(hand.rules)
        return {
            "index": index,
            "players": players,
            "preset": preset if isinstance(preset, str) else "custom",
            "in_match": hand.episode == "match",
            **scenes.sheet_row(position(hand).view()),
        }

    async def hand(self, index: int, seat: int, all_hands: bool, policy: str | None) -> Json:
        """A frame before the pass, before each play, and at the end, as `seat` sits."""
        hand, _ = self.store[index]
        whole_number("seat", seat, 0, SEATS - 1)
        shown = range(SEATS) if all_hands else [seat]
        picks = PICKS if any(hand.passes) else 0
        steps = {0: dict(enumerate(hand.passes))} if picks else {}  # moves made: what comes next
        for played, (mover, card) in enumerate(hand.plays):
            steps[picks + played] = {mover: (card,)}
        steps[picks + CARDS] = {}
        frames = []
        for moves, choices in steps.items():
            game = position(hand, moves)
            frame = _frame(game, seat, all_hands)
            frame["decisions"] = [
                await self._decision(game, mover, cards, policy)
                for mover, cards in choices.items()
                if mover in shown
            ]
            frames.append(frame)
        return {**self._summary(index), "frames": frames}

    async def _decision(
        self, game: Game, seat: int, cards: tuple[Card, ...], policy: str | None
    ) -> Json:
        advice = None
        if policy:
            thread = self._policies[one_of("policy", policy, self._policies)]
            advice = await thread.advise(game, seat, "probabilities")
        return {
            "seat": seat,
            "cards": scenes.names(cards),
            "advice": advice,
            "differs": advice is not None and set(advice["cards"]) != set(scenes.names(cards)),
        }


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
