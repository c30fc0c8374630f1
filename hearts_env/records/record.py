"""Records as Python sees them."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from hearts_env.common.errors import BadType, BadValue, checks_keywords, whole_number
from hearts_env.common.files import FilePath
from hearts_env.game.cards import SEAT_NAMES
from hearts_env.game.game import Game, Hand, finished_hand
from hearts_env.game.rules import RulesSpec, make_rules
from hearts_env.records.appending import Appender
from hearts_env.records.formats import checked_players, format_line
from hearts_env.records.hands import Hands, hands_at
from hearts_env.records.parquet import names_parquet
from hearts_env.records.replaying import batches, position, replay_hands
from hearts_env.records.saving import save_hands
from hearts_env.records.scanning import ValidHand, scan, valid_only
from hearts_env.records.written import as_written

RecordHand = Callable[..., None]  # takes a hand, its players' names and perhaps the arena's note


@dataclasses.dataclass(frozen=True, kw_only=True)
class Record(Hand):
    """A finished hand and who played it. The names are only text, and are never looked up."""

    players: tuple[str, ...] = SEAT_NAMES

    def game(self, moves: int | None = None) -> Game:
        """The game after that many moves, or after all of them. A passed card is a move too."""
        written = as_written(self)
        last = len(written.cards)
        moves = last if moves is None else whole_number("moves", moves, 0, last)
        if moves < last:
            return position(self, moves)
        game = self.game(last - 1)  # `play` files the hand away, and deals on in a match
        game.play(written.cards[-1])
        return game


@checks_keywords
def read_records(path: FilePath, rules: RulesSpec | None = None) -> Iterator[Record]:
    """Stream the hands in a file of records or of OpenSpiel histories, checking each.

    A bad line raises `ValueError` when it is reached, and a line that was cut off warns.
    `rules` replaces the records' own, and the `openspiel` preset that histories are read under.
    """
    for found in valid_only(scan(path, None if rules is None else make_rules(rules)), path):
        yield as_record(found)


@checks_keywords
def write_records(
    path: FilePath, hands: Hand | Iterable[Hand], players: Sequence[str] | None = None
) -> None:
    """Add hands, such as `game.hands` or records, to the end of a file. `players` are by seat.

    A name that ends in `.parquet` gives a new Parquet file, which nothing can be added to.
    """
    names = None if players is None else checked_players(players)
    hands = several(hands)
    if names_parquet(path) and not (os.path.isfile(path) and os.path.getsize(path)):
        return save_hands(path, replayed(hands, names))
    lines = (format_line(checked_hand(hand), names or players_of(hand)) for hand in hands)
    # A list is written whole or not at all. A stream is written as it comes, so none of it is lost.
    groups = list(batches(lines)) if isinstance(hands, Sequence) else ([line] for line in lines)
    with contextlib.closing(Appender(path)) as file:
        for group in groups:
            file.add(*group)


@contextlib.contextmanager
def recording(path: FilePath | None) -> Iterator[RecordHand | None]:
    """Yields a function that adds a hand and its players to the file, or None for no file."""
    if path is None:
        yield None
        return
    with contextlib.closing(Appender(path)) as file:
        yield lambda *record: file.add(format_line(*record))


def as_record(valid: ValidHand) -> Record:
    hand = finished_hand(valid.table, valid.written.rules)
    return Record(**vars(hand), players=valid.written.players)


def replayed(hands: Iterable[Hand], players: tuple[str, ...] | None = None) -> Iterator[Hands]:
    """Hands in arrays, once the engine has checked them."""
    for batch in batches(map(checked_hand, hands)):
        written = [
            as_written(hand)._replace(players=players or checked_players(players_of(hand)))
            for hand in batch
        ]
        tables, faults = replay_hands(written)
        for _, cause in faults.values():
            raise BadValue(cause)
        yield hands_at(tables, written)


def several(hands: Hand | Iterable[Hand]) -> Iterable[Hand]:
    """A lone hand is a list of one."""
    if not isinstance(hands, Hand | Iterable):
        raise BadType(f"Expected a list of hands, such as game.hands, not {hands!r:.40}.")
    return [hands] if isinstance(hands, Hand) else hands


def checked_hand(hand: object) -> Hand:
    if not isinstance(hand, Hand):
        raise BadType(f"Expected a hand from game.hands or read_records(), not {hand!r:.40}.")
    return hand


def players_of(hand: Hand) -> tuple[str, ...]:
    return hand.players if isinstance(hand, Record) else SEAT_NAMES
