"""What any player can tell from its hand and the trick, without counting cards."""

from hearts_env.bots.odds import PER_CARD
from hearts_env.bots.weights import Weights
from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import popcount
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import SEATS
from hearts_env.engine.rules import trick_size
from hearts_env.engine.state import SeatView

HIGH_SPADES = deck.SPADES & -(deck.QUEEN_OF_SPADES << 1)
LOW_SPADES = deck.SPADES & deck.QUEEN_OF_SPADES - 1
HONOURS = deck.TWOS << deck.QUEEN | deck.TWOS << deck.KING | deck.TWOS << deck.ACE
LOW_CARDS = (deck.TWOS << deck.SEVEN) - deck.TWOS  # two to six
_PER_RANK = 1 / deck.ACE


@helper
def height(card: int) -> float:
    """0 for a two, up to 1 for an ace."""
    return deck.rank_of(card) * _PER_RANK


@helper
def is_last(view: SeatView) -> bool:
    return trick_size(view) == SEATS - 1


@helper
def is_discarding(view: SeatView) -> bool:
    return view.trick != 0 and view.hand & deck.suit_mates(view.winning_card) == 0


@helper
def overtakes(view: SeatView, card: int) -> bool:
    """Whether this card would be taking the trick, for now."""
    return view.trick == 0 or 1 << card & deck.above(view.winning_card) != 0


@helper
def queen_is_out(view: SeatView) -> bool:
    """Whether another seat still holds Q♠."""
    return (view.hand | view.gone) & deck.QUEEN_OF_SPADES == 0


@helper
def bonus_jack(view: SeatView) -> int:
    """J♦ if the rules reward taking it, or else no card."""
    return deck.JACK_OF_DIAMONDS * view.jd_bonus


@helper
def share_of_hand(view: SeatView, cards: int) -> float:
    """The number of these cards, divided by the number in the hand."""
    return popcount(cards) * PER_CARD[popcount(view.hand)]


@helper
def for_move(view: SeatView, lead: Weights, follow: Weights, discard: Weights) -> Weights:
    """The one of three sections that fits the move to be made."""
    return discard if is_discarding(view) else follow if view.trick else lead
