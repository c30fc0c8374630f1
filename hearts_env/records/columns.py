"""Hands as Arrow columns: a record's keys, with the passes and plays as lists of numbers."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import kernel
from hearts_env.engine.cards import CARDS, CLUB, DECK, RANKS, SEATS, SPADE, SUITS
from hearts_env.engine.moves import RESTART_HAND, WAIT
from hearts_env.engine.state import DIRECTIONS, EPISODES, HOLD
from hearts_env.game.cards import RANK_LETTERS
from hearts_env.game.rules import Rules, describe_rules
from hearts_env.game.view import masks_of
from hearts_env.records.formats import LARGEST_SCORE, LONGEST_NAME, VERSION, parse_fields
from hearts_env.records.hands import Hands
from hearts_env.records.parquet import arrow
from hearts_env.records.replaying import MOVES, dealt_tables, play_moves
from hearts_env.records.written import PICKS, ParsedHand

# A deal in PBN is "N:" and four hands, each of 13 ranks and 3 dots, with spaces between them.
_PREFIX, _HAND_WIDTH, _DEAL_WIDTH = b"N:", 17, 69
_DOT, _SPACE = b". "
_ALL_LETTERS = np.array([[*RANK_LETTERS[::-1].encode(), end] for end in b"... " * SEATS], np.uint8)
_RANK_BITS = np.zeros(256, np.int64)
_RANK_BITS[[*RANK_LETTERS.encode()]] = 1 << np.arange(RANKS)
_SETTINGS = "version", "rules", "episode", "number", "first_number", "direction"


def schema() -> Any:
    pa = arrow()
    return pa.schema(
        {
            "version": pa.int32(),
            "players": pa.list_(pa.string()),
            "scores": pa.list_(pa.int32()),
            "rules": pa.string(),
            "episode": pa.string(),
            "number": pa.int32(),
            "first_number": pa.int32(),
            "totals_before": pa.list_(pa.int32()),
            "deal": pa.string(),
            "direction": pa.string(),
            "passes": pa.list_(pa.int8()),
            "plays": pa.list_(pa.int8()),
        }
    )


def to_columns(hands: Hands) -> Any:
    pa, tables = arrow(), hands.tables

    def lists(values: NDArray[Any], lengths: Any) -> Any:
        ends = np.cumsum(np.broadcast_to(lengths, len(tables)))
        return pa.ListArray.from_arrays(np.append(0, ends).astype(np.int32), values.ravel())

    texts = {key: _rules_text(rules) for key, rules in {id(r): r for r in hands.rules}.items()}
    deals = pa.py_buffer(_deal_letters(tables["dealt"]))
    columns = {
        "version": np.full(len(tables), VERSION),
        "players": lists(hands.players, SEATS),
        "scores": lists(tables["result"], SEATS),
        "rules": [texts[id(rules)] for rules in hands.rules],
        "episode": pa.array(EPISODES).take(tables["is_match"].astype(np.int8)),
        "number": tables["hand_index"] + 1,
        "first_number": tables["first_hand"] + 1,
        "totals_before": lists(tables["scores"], SEATS),
        "deal": pa.Array.from_buffers(pa.binary(_DEAL_WIDTH), len(tables), [None, deals]),
        "direction": pa.array(DIRECTIONS).take(tables["direction"].copy()),
        "passes": lists(np.flatnonzero(masks_of(tables["passed"])) % CARDS, tables["pick_count"]),
        "plays": lists(tables["play_cards"], CARDS),
    }
    return pa.record_batch(columns).cast(schema())


def _rules_text(rules: Rules) -> str:
    described = describe_rules(rules)
    return described if isinstance(described, str) else json.dumps(described)


def _deal_letters(dealt: NDArray[np.int64]) -> NDArray[np.uint8]:
    """(n, _DEAL_WIDTH)."""
    kept = np.ones((len(dealt), *_ALL_LETTERS.shape), np.bool_)
    kept[..., :RANKS] = masks_of(dealt)[..., ::-1].reshape(-1, SEATS * SUITS, RANKS)
    letters = np.empty((len(dealt), _DEAL_WIDTH), np.uint8)
    letters[:, : len(_PREFIX)] = [*_PREFIX]
    chosen = _ALL_LETTERS.take(np.flatnonzero(kept) % _ALL_LETTERS.size)
    letters[:, len(_PREFIX) :] = chosen.reshape(len(dealt), -1)[:, :-1]
    return letters


def rows_in(batch: Any) -> Iterator[dict[str, Any]]:
    known = [name for name in schema().names if name in batch.schema.names]
    return iter(batch.select(known).to_pylist())


def parse_row(row: dict[str, Any], rules: Rules | None) -> ParsedHand:
    """As `parse_line`, in whatever types the columns were saved."""
    return parse_fields({key: value for key, value in row.items() if value is not None}, rules)


def from_columns(batch: Any, rules: Rules | None) -> Hands | None:
    """The hands, checked in bulk. None if any row is unusual, and needs reading by itself."""
    try:
        return _from_columns(batch, rules)
    except (arrow().ArrowException, KeyError, ValueError):
        return None


def _from_columns(saved: Any, rules: Rules | None) -> Hands | None:
    batch = saved.select(schema().names).cast(schema())
    if any(column.null_count for column in batch.columns):
        return None
    # One row of each kind is parsed in full, and gives the others their settings.
    codes = [batch[name].dictionary_encode().indices.to_numpy() for name in _SETTINGS]
    keys = np.ravel_multi_index(codes, [code.max() + 1 for code in codes])
    _, samples, kind = np.unique(keys, return_index=True, return_inverse=True)
    written = [parse_row(row, rules) for row in rows_in(saved.take(samples))]
    tables = dealt_tables(written).take(kind)

    passing = tables["direction"] != HOLD
    moves = np.full((len(tables), 1 + MOVES), WAIT, np.int64)
    moves[:, 0] = RESTART_HAND
    picks = _items(batch["passes"], PICKS * passing).to_numpy()
    plays = _items(batch["plays"], CARDS).to_numpy()
    moves[passing, 1 : 1 + PICKS] = picks.reshape(-1, PICKS)
    moves[:, 1 + PICKS :] = plays.reshape(-1, CARDS)
    scores = _items(batch["scores"], SEATS).to_numpy().reshape(-1, SEATS)
    totals = _items(batch["totals_before"], SEATS).to_numpy().reshape(-1, SEATS)
    names = _items(batch["players"], SEATS).dictionary_encode()
    players = np.array(names.dictionary.to_pylist(), object)
    tables["dealt"], tables["scores"] = _dealt(batch["deal"]), totals
    in_range = (
        all(cards.view(np.uint8).max(initial=0) < CARDS for cards in (picks, plays))
        and (np.bitwise_or.reduce(tables["dealt"], axis=1) == DECK).all()
        and ((totals >= -LARGEST_SCORE) & (totals < tables["target"][:, None])).all()
        and not totals[tables["hand_index"] == 0].any()
        and all(len(name) <= LONGEST_NAME for name in players)
    )
    if not in_range or (play_moves(tables, moves) <= MOVES).any():
        return None
    if (tables["result"] != scores).any():
        return None
    its_rules = np.array([hand.rules for hand in written], object)[kind]
    return Hands(tables, its_rules, players[names.indices.to_numpy()].reshape(-1, SEATS))


def _items(column: Any, lengths: Any) -> Any:
    """The items of a column of lists, in one array."""
    if (column.value_lengths().to_numpy() != lengths).any():
        raise ValueError("A list has another length.")
    return column.flatten()


def _dealt(column: Any) -> NDArray[np.int64]:
    """(n, 4). Together a row's four hold the whole deck only if it is spelt as we write it."""
    column = column.cast(arrow().binary(_DEAL_WIDTH))
    size, start = len(column) * _DEAL_WIDTH, column.offset * _DEAL_WIDTH
    letters = np.frombuffer(column.buffers()[1], np.uint8, size, start).reshape(-1, _DEAL_WIDTH)
    dealt = np.empty((len(column), SEATS), np.int64)
    _read_hands(letters[:, len(_PREFIX) :].copy(), dealt)
    dealt[(letters[:, : len(_PREFIX)] != [*_PREFIX]).any(axis=1)] = 0
    dealt[(letters[:, len(_PREFIX) + _HAND_WIDTH - 1 :: _HAND_WIDTH] != _SPACE).any(axis=1)] = 0
    return dealt


@kernel
def _read_hands(letters: NDArray, dealt: NDArray) -> None:
    for row in range(len(dealt)):
        for seat in range(SEATS):
            suit, hand = SPADE, 0
            for place in range(_HAND_WIDTH - 1):
                letter = letters[row, _HAND_WIDTH * seat + place]
                hand |= _RANK_BITS[letter] << RANKS * max(suit, CLUB)
                suit -= letter == _DOT
            dealt[row, seat] = hand if suit == CLUB else 0
