"""Which cards may be passed or played, and what happens when one is."""

from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import select
from hearts_env.engine.cards import (
    ANY_CARD,
    CARDS,
    CLUBS,
    DECK,
    HEARTS,
    PASS_SIZE,
    PENALTY_CARDS,
    QUEEN_OF_SPADES,
    SEATS,
    TWO_OF_CLUBS,
    above,
    seat_after,
    suit_mates,
)
from hearts_env.engine.scoring import points_in, score_hand
from hearts_env.engine.state import HAND_OVER, PASSING, PLAYING, Public, Table


@helper
def mover(state: Public) -> int:
    """The seat to move. As an index it is quicker than `turn`, which might be negative."""
    return state.turn & SEATS - 1


@helper
def move_number(state: Public) -> int:
    """A number for this move, which no other move of the episode has."""
    return state.hand_index << 8 | state.pick_count + state.play_count


@helper
def trick_size(state: Public) -> int:
    return state.play_count & SEATS - 1


@helper
def legal_cards(state: Public, hand: int) -> int:
    """What the seat to move may choose if it holds `hand`."""
    if state.phase != PLAYING:
        return hand if state.phase == PASSING else 0
    if state.trick:
        following = hand & suit_mates(state.winning_card)
        discards = select(hand & _bar_points(state) != 0, hand & ~PENALTY_CARDS, hand)
        return select(following != 0, following, discards)
    if state.play_count == 0:
        return hand & (CLUBS if state.can_lead_any_club else TWO_OF_CLUBS)
    return select(hand & _bar_heart_lead(state) != 0, hand & ~HEARTS, hand)


@helper
def _bar_points(state: Public) -> int:
    """Holding any of these cards, a seat may not discard points now."""
    barred = state.play_count < SEATS and state.no_pts_on_first_trick
    return DECK & ~PENALTY_CARDS if barred else 0


@helper
def _bar_heart_lead(state: Public) -> int:
    """Holding any of these cards, a seat may not lead a heart now."""
    others = DECK & ~(PENALTY_CARDS if state.can_lead_hearts_instead_of_qs else HEARTS)
    return select(state.hearts_broken, 0, others) if state.must_break_hearts else 0


@helper
def _ruled_out(state: Public, card: int) -> int:
    """The cards that would have made this play illegal, and so are not in its player's hand."""
    if not state.trick:
        return select(1 << card & HEARTS != 0, _bar_heart_lead(state), 0)
    suit_led = suit_mates(state.winning_card)
    if_discarded = suit_led | select(1 << card & PENALTY_CARDS != 0, _bar_points(state), 0)
    return select(1 << card & suit_led != 0, 0, if_discarded)


@helper
def apply_card(table: Table, card: int) -> None:
    """Pass or play a legal card for the seat to move."""
    if table.phase == PASSING:
        _pick(table, card)
    else:
        _play(table, card)
    table.legal = legal_cards(table, table.hands[mover(table)])


@helper
def _pick(table: Table, card: int) -> None:
    table.hands[mover(table)] ^= 1 << card
    table.passed[mover(table)] |= 1 << card
    table.pick_count += 1
    table.turn = table.pick_count // PASS_SIZE
    if table.turn == SEATS:
        for seat in range(SEATS):
            table.hands[seat_after(seat, table.direction)] |= table.passed[seat]
        begin_play(table)


@helper
def begin_play(table: Table) -> None:
    table.phase = PLAYING
    for seat in range(SEATS):
        if table.hands[seat] & TWO_OF_CLUBS:
            table.turn = seat
        else:
            table.lacks[seat] = TWO_OF_CLUBS


@helper
def _play(table: Table, card: int) -> None:
    # Fields are read first, since writing to an array makes the compiler read them again.
    seat, bit, plays = mover(table), 1 << card, table.play_count & ANY_CARD
    ruled_out = _ruled_out(table, card)
    wins = bit & (above(table.winning_card) if table.trick else DECK) != 0
    table.winning_card = select(wins, card, table.winning_card)
    table.winning_seat = select(wins, seat, table.winning_seat)
    table.hearts_broken |= bit & (HEARTS | QUEEN_OF_SPADES * table.qs_breaks_hearts) != 0
    table.hands[seat] ^= bit
    table.played[seat] |= bit
    table.lacks[seat] |= ruled_out
    table.play_cards[plays], table.play_seats[plays] = card, seat
    table.gone |= bit
    table.trick |= bit
    table.play_count, table.turn = plays + 1, seat_after(seat, 1)
    if trick_size(table) == 0:
        _take_trick(table)


@helper
def _take_trick(table: Table) -> None:
    winner = table.winning_seat
    table.taken[winner] |= table.trick
    table.points[winner] += points_in(table, table.trick)
    table.trick = 0
    table.turn = winner
    if table.play_count == CARDS:
        table.phase = HAND_OVER
        score_hand(table)
