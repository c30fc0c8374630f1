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
    """A finished `Hand` and who played it, as `read_records` gives it.

    In a file, a record is one line of JSON, which is folded here to fit the page:

    ```json
    {"version": 1, "players": ["Zoë", "advanced", "advanced", "advanced"], "scores": [13, 0, 13, 0],
     "rules": {"target": 30}, "episode": "match", "number": 1, "totals_before": [0, 0, 0, 0],
     "deal": "N:A82.T9752.AK9.A9 KT9.43.Q64.87642 QJ653.J8.J83.QT3 74.AKQ6.T752.KJ5",
     "direction": "left", "passes": ["9C AC AS", "6D QD KS", "TC QC JH", "JC KC KH"],
     "plays": ["E: 2C 3C QC JC", "W: 4S 8S 9S KS", "S: JD TD 9D 4D", "S: 6D 5D KD AS",
               "N: 2S TS JS 7S", "S: 3D 2D AD AC", "N: KC 8C QS TC", "N: 5H 3H 8H 6H",
               "S: 8D 7D KH 6C", "S: 3S JH TH 7C", "S: 5S QH 9H 9C", "S: 6S AH 7H 4H",
               "S: QD 5C 2H 4C"]}
    ```

    The keys mean what the fields of a `Hand` do, and a list by seat starts with North's entry.

    - `version` is 1, which later releases will keep reading.
    - `rules` is a preset's name, or the fields that differ from `standard`.
    - `deal` is in Portable Bridge Notation, bare or as a `[Deal "..."]` tag.
    - `plays` is the 13 tricks, each in the order played. The leader's letter is optional.
    - `direction` and `scores` are required, like all the keys above. So is `passes`, except in a
      hold hand.
    - `players`, `episode`, `number`, `totals_before` and `first_number` may be left out. They are
      then the seats' names, `"hand"`, 1, zeros and 1.
    - `arena` is an evaluation's optional note for resuming. It has the hand's `seating`, a CRC-32
      of the players' files as `checkpoints`, and any `text_decisions` and `illegal_answers`.

    A Parquet file has a column for each key but `arena`, and pandas and Polars read it with no code
    of ours. There, `plays` is the 52 cards' numbers in the order played, `passes` is three such
    numbers for each seat or none, and `rules` is text: a preset's name or JSON.

    Attributes:
        players: The four players' names, of up to 1,000 characters each. They are only text, and
            are never imported or run.

    Examples:
        >>> from hearts_env import evaluate, read_records
        >>> result = evaluate("beginner", "random", deals=1, record="hands.jsonl")
        >>> record = next(read_records("hands.jsonl"))
        >>> record.players[0], record.game(20).over
        ('beginner-v0', False)
    """

    players: tuple[str, ...] = SEAT_NAMES

    def game(self, moves: int | None = None) -> Game:
        """Replay the hand, up to a point from which it can be played on.

        Args:
            moves: How many moves to replay, where a passed card is a move too. By default it is
                all.

        Returns:
            The `Game` after those moves.

        Raises:
            ValueError: The hand has fewer moves.
        """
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
    """Stream the hands in a file, and check each as it is read.

    The file may be JSON Lines or Parquet, as `Record` describes, under any name. Reading stops
    where the file ended when it began, and memory does not grow with the file.

    - Gzip, a byte-order mark, UTF-16, UTF-32, Windows-1252, CRLF, blank lines and extra keys are
      all read like a clean file. The encoding is told from the first 256 KiB.
    - A card may be written in any way that `Card` reads, and a number as `13.0` or `"13"`.
    - A last line that was cut off is left out with a warning, and a gzip file that was cut short is
      read up to the cut. A damaged gzip file is read up to the damage, which is a fault.
    - A line is a fault if it is in another encoding, has anything after its record, or is nested
      more than 32 deep. So is one of over 65,536 characters, at which reading stops.
    - A JSON array, JSON spread over several lines, a CSV table and any other compression are
      refused. `jq -c '.[]' hands.json > hands.jsonl` turns an array into records.
    - A Parquet file needs the `parquet` extra. One that another program saved again is read as it
      was meant, even with other number types, categories or more columns. Nothing can be read from
      one that was cut short, since its index is at the end.
    - A line of numbers is read as `state.history()` of OpenSpiel's Hearts: the pass direction, the
      52 cards dealt, the 12 passed if any, and the 52 played. It has the `openspiel` rules and no
      scores, so it can be illegal but not mis-scored. One that ends the file a digit short counts
      as cut off, unless a line break or a closing bracket follows it.

    Args:
        path: The file.
        rules: Rules to judge every hand by, in place of its own.

    Yields:
        A `Record` for each hand.

    Raises:
        ValueError: A line that cannot be read, or an illegal or mis-scored hand, has been reached.
            The message gives the cause, and the line or row counted from 1.

    Examples:
        >>> from hearts_env import evaluate, read_records
        >>> result = evaluate("beginner", "random", deals=2, record="hands.jsonl")
        >>> len(list(read_records("hands.jsonl")))  # each deal is played four times
        8
    """
    for found in valid_only(scan(path, None if rules is None else make_rules(rules)), path):
        yield as_record(found)


@checks_keywords
def write_records(
    path: FilePath, hands: Hand | Iterable[Hand], players: Sequence[str] | None = None
) -> None:
    """Add hands to the end of a file, in the encoding that it already has.

    A list is checked before any of it is written, so a bad item leaves the file as it was. A
    generator's hands are written one by one as they come. Whether the cards were played legally is
    checked when the lines are read.

    - If the file's last line was cut off, as by a full disk, it is kept. A line `{"cut": ...}`
      follows it, so that readers can still tell it from a damaged one.
    - A name that ends in `.gz` is written with gzip. A list is compressed 512 hands at a time, and
      a hand that is recorded as it is played becomes a gzip member of its own, so a crash keeps
      every finished hand. `zcat old.jsonl.gz | gzip > new.jsonl.gz` repacks a file more tightly. An
      append mends a file that was cut short.
    - A name that ends in `.parquet` gives a new Parquet file, whole or not at all. Nothing can be
      added to one. To convert a file, call `write_records("hands.parquet",
      read_records("hands.jsonl"))`.

    Args:
        path: The file, which is made if it does not exist.
        hands: One hand or several, such as `Game.hands` or records.
        players: Four names, North's first. By default a record keeps its own.

    Raises:
        ValueError: The file is neither empty nor begins with a record, is Parquet, or is named as
            another archive, such as `.zip` or `.zst`. It is left as it was.
        TypeError: An item is not a hand.

    Examples:
        >>> from hearts_env import Game, read_records, write_records
        >>> game = Game(seed=0)
        >>> while not game.over:
        ...     game.play(game.legal_cards()[0])
        >>> write_records("hands.jsonl", game.hands, players=["Ann", "Bo", "Cy", "Di"])
        >>> next(read_records("hands.jsonl")).scores == game.scores
        True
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
