"""A table's own replay. It is given a hand only once that is over, so it cannot show another."""

import io
import secrets
from collections.abc import Sequence

from hearts_env.game.game import Hand, tables_of
from hearts_env.records.replaying import position
from hearts_env.web.hand_store import HandStore
from hearts_env.web.policies import OfferedPolicies
from hearts_env.web.replay import Replay
from hearts_env.web.scenes import Json
from hearts_env.web.seats import Seat


class History(Replay):
    def __init__(self, offered: OfferedPolicies) -> None:
        super().__init__("This table's hands", HandStore((), io.BytesIO()), offered)
        self.token = secrets.token_urlsafe(16)  # not a seat's, so a replay's link gives no seat
        self._true_names: dict[int, tuple[str, ...]] = {}  # by hand, until its match ends

    def menu(self) -> Json:
        return super().menu() | {"given_policies": [self.offered.judge]}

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
