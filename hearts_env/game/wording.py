"""A position in plain words: all that a seat knows, and why a card is refused."""

from collections.abc import Iterable, Iterator

import numpy as np

from hearts_env.engine.cards import DECK, HAND_SIZE, PASS_SIZE, SEATS, seat_after, suit_cards
from hearts_env.engine.state import HAND_OVER, HOLD, PASSING, RUNNING
from hearts_env.game.cards import ALL_CARDS, SEAT_NAMES, SUIT_NAMES, Card, cards_in, ranks_in, spell
from hearts_env.game.rules import Rules

Play = tuple[int, Card]

_MOONS = {
    "add": "scores none of those 26 points, and each other player scores 26",
    "subtract": "scores -26 in place of those 26 points",
}


def plays_at(state: np.void) -> tuple[Play, ...]:
    made = state["play_count"]
    seats, cards = state["play_seats"][:made].tolist(), state["play_cards"][:made].tolist()
    return tuple(zip(seats, map(ALL_CARDS.__getitem__, cards), strict=True))


def binding_rule(state: np.void) -> str:
    """Why the seat to move may play only its legal cards, and no other card that it holds."""
    if not state["play_count"]:
        opening = "a club" if state["can_lead_any_club"] else "2C"
        return f"the first trick must be led with {opening}"
    if not state["trick"]:
        return "hearts cannot be led until they are broken"
    suit_led = ALL_CARDS[state["winning_card"]].suit
    if state["legal"] & suit_cards(suit_led):
        return f"they must follow suit, and {SUIT_NAMES[suit_led]} were led"
    return "no heart or QS may be played on the first trick"


def describe_view(view: np.void, rules: Rules) -> str:
    """The rules, the hand so far, the seat's own cards and the choice before it."""
    seat = view["seat"]
    left, across, right = (SEAT_NAMES[seat_after(seat, step)] for step in range(1, SEATS))
    opening = (
        f"You are {SEAT_NAMES[seat]} in a game of Hearts. Play goes from you to {left}, then "
        f"{across}, then {right}. A card is named by its rank (2 to 9, T for ten, J, Q, K, A) and "
        "its suit (C, D, H, S)."
    )
    paragraphs = (
        " ".join([opening, *_play_rules(rules), *_scoring_rules(rules), _goal(view)]),
        "\n".join([_pass(view), *_tricks(view)]),
        "\n".join(_holdings(view)),
        _question(view),
    )
    return "\n\n".join(filter(None, paragraphs))


def _play_rules(rules: Rules) -> Iterator[str]:
    opening = "any club" if rules.can_lead_any_club else "it"
    yield f"The holder of the two of clubs leads {opening} to the first trick."
    yield "You must follow suit if you can."
    yield "The highest card of the suit led takes the trick and leads next, and aces are high."
    if rules.no_pts_on_first_trick:
        yield (
            "Hearts and the queen of spades may not be played to the first trick, unless you hold "
            "nothing else."
        )
    if rules.must_break_hearts:
        breaker = "a heart or the queen of spades" if rules.qs_breaks_hearts else "a heart"
        spare = " but the queen of spades" if rules.can_lead_hearts_instead_of_qs else ""
        yield (
            f"Hearts may not be led until {breaker} has been played, unless you hold nothing "
            f"else{spare}."
        )


def _scoring_rules(rules: Rules) -> Iterator[str]:
    yield "Each heart that you take scores 1 point, and the queen of spades 13."
    if rules.jd_bonus:
        yield "The jack of diamonds scores -10."
    if rules.avoid_all_tricks_bonus:
        yield "Taking no trick scores -5, unless someone shoots the moon."
    if rules.moon in _MOONS:
        jack = ", and the jack of diamonds too," if rules.moon_needs_jd else ""
        yield f"A player who takes all the hearts and the queen{jack} shoots the moon:"
        yield f"that player {_MOONS[rules.moon]}."
    else:
        yield "There is no shooting the moon."


def _goal(view: np.void) -> str:
    if not view["is_match"]:
        return "The game is this one hand, and the lowest score is best."
    return (
        f"This hand is part of a match, which ends when a total reaches {view['target']}, and the "
        f"lowest total wins. The totals before this hand: {_by_seat(view['scores'])}."
    )


def _pass(view: np.void) -> str:
    if view["direction"] == HOLD:
        return "No cards are passed in this hand."
    receiver = SEAT_NAMES[seat_after(view["seat"], view["direction"])]
    giver = SEAT_NAMES[seat_after(view["seat"], -view["direction"])]
    passed, received = spell(cards_in(view["passed"])), spell(cards_in(view["received"]))
    if view["phase"] != PASSING:
        return f"You passed {passed} to {receiver}, and received {received} from {giver}."
    picked = f" You have picked {passed}." if passed else ""
    return f"Before play, you pass three cards to {receiver} and get three from {giver}.{picked}"


def _tricks(view: np.void) -> Iterator[str]:
    plays = plays_at(view)
    takers = [*(seat for seat, _ in plays[SEATS::SEATS]), view["turn"]]
    for index, taker in zip(range(0, len(plays), SEATS), takers, strict=False):
        trick = plays[index : index + SEATS]
        cards = ", ".join(f"{SEAT_NAMES[seat]} {card}" for seat, card in trick)
        if len(trick) == SEATS:
            yield f"Trick {index // SEATS + 1}: {cards}. {SEAT_NAMES[taker]} took it."
        else:
            winner = SEAT_NAMES[view["winning_seat"]]
            yield f"Trick {index // SEATS + 1}, in progress: {cards}. {winner} is taking it so far."
    if plays:
        yield f"Points taken in this hand: {_by_seat(view['points'])}."
    if view["must_break_hearts"] and plays and view["phase"] != HAND_OVER:
        yield f"Hearts are {'' if view['hearts_broken'] else 'not yet '}broken."


def _holdings(view: np.void) -> Iterator[str]:
    if view["hand"]:
        yield f"Your hand: {spell(cards_in(view['hand']))}."
    unseen = cards_in(DECK & ~(view["hand"] | view["gone"]))
    if view["phase"] == PASSING or not unseen:
        return
    ranks = {name: " ".join(ranks_in(unseen, suit)) for suit, name in enumerate(SUIT_NAMES)}
    suits = (f"{name} {held or 'none'}" for name, held in ranks.items())
    yield f"The others hold between them: {'; '.join(suits)}."
    for seat in range(SEATS):
        may_hold = ~view["lacks"][seat]
        voids = [name for suit, name in enumerate(SUIT_NAMES) if not may_hold & suit_cards(suit)]
        if voids and seat != view["seat"]:
            yield f"{SEAT_NAMES[seat]} has no {' or '.join(voids)} left."


def _question(view: np.void) -> str:
    if view["phase"] == HAND_OVER:
        return f"The hand is over. Its scores: {_by_seat(view['result'])}."
    if view["ending"] != RUNNING:
        return "The game is over."
    legal = f"Legal cards: {spell(cards_in(view['legal']))}"
    if view["phase"] == PASSING:
        pick = len(cards_in(view["passed"])) + 1
        asked = f"It is your turn to pick card {pick} of {PASS_SIZE} to pass. Choose one. {legal}"
        return asked if view["legal"] else "You are waiting for the others to pick their cards."
    task = "play to" if view["trick"] else "lead"
    trick = f"trick {view['play_count'] // SEATS + 1} of {HAND_SIZE}"
    if view["legal"]:
        return f"It is your turn to {task} {trick}. Choose one card. {legal}"
    return f"It is {SEAT_NAMES[view['turn']]}'s turn to {task} {trick}."


def _by_seat(numbers: Iterable[int]) -> str:
    return ", ".join(f"{name} {number}" for name, number in zip(SEAT_NAMES, numbers, strict=True))
