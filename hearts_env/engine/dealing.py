"""Starting episodes and hands."""

from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.engine.cards import CARDS, DECK, HAND_SIZE, SEATS
from hearts_env.engine.randomness import fold_in, pick_index, split
from hearts_env.engine.rules import begin_play, legal_cards
from hearts_env.engine.state import HOLD, NOBODY, PASSING, RUNNING, Table

_DIRECTION_DRAW = -2  # hands draw with their own index, from 0


@large_helper
def start_episode(table: Table) -> None:
    """Begin the table's next episode, whose deals and keys follow from its number."""
    table.episode_index += 1
    table.ending = RUNNING
    table.hand_index = table.first_hand = table.cycle_index = table.given_hands = 0
    if not table.is_match:
        table.cycle_index = pick_index(_rng_key(table, _DIRECTION_DRAW), table.cycle_length)
    episode_key = fold_in(table.seats_key, table.episode_index)
    for seat in range(SEATS):
        table.scores[seat] = table.given_scores[seat] = 0
        table.keys[seat] = fold_in(episode_key, seat) & (1 << 63) - 1
    _deal(table)


@large_helper
def start_next_hand(table: Table) -> None:
    for seat in range(SEATS):
        table.scores[seat] += table.result[seat]
    table.hand_index += 1
    table.cycle_index = (table.cycle_index + 1) % table.cycle_length
    _deal(table)


@helper
def _rng_key(table: Table, draw: int) -> int:
    return fold_in(fold_in(table.deal_key, table.episode_index), draw)


@large_helper
def _deal(table: Table) -> None:
    hands = split(_rng_key(table, table.hand_index), DECK, HAND_SIZE, HAND_SIZE, HAND_SIZE)
    for seat in range(SEATS):
        table.dealt[seat] = hands[seat]
    table.direction = table.pass_cycle[table.cycle_index]
    start_hand(table)


@large_helper
def start_hand(table: Table) -> None:
    """Clear the table and begin a hand from its `dealt` and `direction`."""
    table.phase = PASSING
    table.shooter = NOBODY
    table.hearts_broken = False
    table.turn = table.pick_count = table.play_count = table.gone = table.trick = 0
    table.winning_card = table.winning_seat = 0
    for seat in range(SEATS):
        table.hands[seat] = table.dealt[seat]
        table.passed[seat] = table.played[seat] = table.taken[seat] = table.lacks[seat] = 0
        table.points[seat] = table.result[seat] = table.paid[seat] = 0
    for play in range(CARDS):
        table.play_cards[play] = table.play_seats[play] = 0
    if table.direction == HOLD:
        begin_play(table)
    table.legal = legal_cards(table, table.hands[table.turn])
