"""Finding in a file of records what an earlier run of an evaluation has played."""

import functools
import os
from collections.abc import Sequence

import numpy as np

from hearts_env.arena.duplicate import Duplicate, Played, Seating, deal_hands
from hearts_env.arena.recorder import ANSWER_KEYS, CHECKPOINTS, SEATING, checkpoints_checksum
from hearts_env.common.errors import BadValue, whole_number
from hearts_env.common.files import FilePath
from hearts_env.common.machine import check_memory
from hearts_env.engine.state import TABLE
from hearts_env.game.rules import blank_tables, describe_rules
from hearts_env.policies.protocol import has_hooks, has_memory
from hearts_env.records.scanning import CUT, Fault, ValidHand, scan

MOST_DECISIONS = 64  # in one hand


def already_played(path: FilePath, series: Duplicate, seatings: Sequence[Seating]) -> Played:
    """A hand that the file repeats counts once. A hand of any other evaluation is refused."""
    check_memory(series.deals, 2 * TABLE.itemsize, "deals to resume")
    played = Played.nothing(series.deals, len(seatings))
    policies = seatings[0].policies.values()
    checksum = checkpoints_checksum(policies)

    @functools.cache
    def deal_numbers(hand: int) -> dict[tuple[int, ...], int]:
        """By the direction and the cards of that hand of each episode."""
        tables = blank_tables(series.deals, series.rules, series.episode)
        series.seed_tables(tables, np.arange(series.deals))
        deal_hands(tables, np.full(series.deals, hand))
        deals = np.column_stack([tables["direction"], tables["dealt"]]).tolist()
        return {tuple(deal): number for number, deal in enumerate(deals)}

    def add(found: ValidHand) -> None:
        hand = found.written
        candidates = _seatings_of(found, series, seatings)
        if checksum is not None and hand.note.get(CHECKPOINTS, checksum) != checksum:
            raise BadValue("It was played by a checkpoint that has since changed.")
        deal = deal_numbers(hand.number).get((hand.direction, *hand.dealt))
        if deal is None:
            raise BadValue(
                f"It is not among the first {series.deals:,} deals of seed {series.seed}."
            )
        answers = [whole_number(k, hand.note.get(k, 0), 0, MOST_DECISIONS) for k in ANSWER_KEYS]
        for seating in candidates:
            place = deal, seating.number
            is_next = hand.number == played.hands[place] + 1 and not played.over[place]
            if is_next and played.totals[place].tolist() == list(hand.totals_before):
                played.add(seating, [deal], np.frombuffer(found.table.tobytes(), TABLE), answers)
                return

    for found in scan(path) if os.path.isfile(path) else ():
        if isinstance(found, Fault):
            if found.kind != CUT:
                raise BadValue(found.describe(path))
            continue
        try:
            add(found)
        except BadValue as error:
            raise BadValue(
                f"{path}, line {found.line}: {error} To resume, give the policies and settings "
                "of the run that wrote the file."
            ) from None
    for policy in policies:
        if (has_memory(policy) or has_hooks(policy)) and played.hands[~played.over].any():
            raise BadValue(
                f"{path} has unfinished matches, which cannot be resumed: {policy.name} has "
                "memory, and would have forgotten their earlier hands. Start a new file."
            )
    return played


def _seatings_of(found: ValidHand, series: Duplicate, seatings: Sequence[Seating]) -> list[Seating]:
    """Those that the hand may be of. Names alone cannot tell where a policy plays itself."""
    hand = found.written
    if hand.rules != series.rules:
        theirs, ours = describe_rules(hand.rules), describe_rules(series.rules)
        raise BadValue(f"It was played under the rules {theirs}, not {ours}.")
    if hand.episode != series.episode:
        raise BadValue(f"It was played with episode={hand.episode!r}, not {series.episode!r}.")
    candidates = [
        each
        for each in seatings
        if each.names == hand.players and hand.note.get(SEATING, each.number) == each.number
    ]
    if not candidates:
        raise BadValue(
            f"Its players {list(hand.players)!r:.200} are of another pairing or seating than "
            f"{list(seatings[0].names)!r:.200} with seats={series.seats}."
        )
    return candidates
