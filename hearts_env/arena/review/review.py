"""Where a player's points go: recorded hands, gone through by a judge."""

import collections
import dataclasses
import heapq
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hearts_env.arena.review.judge import DEFAULT_JUDGE, UNITS, Judge, choice, unit_of
from hearts_env.arena.review.results import KINDS, THEMES, Decision, Review, topics
from hearts_env.arena.statistics import Tally
from hearts_env.common.errors import BadType, BadValue, checks_keywords, one_of, whole_number
from hearts_env.common.names import find_version
from hearts_env.engine.cards import PASS_SIZE, PENALTY_CARDS, SEATS
from hearts_env.engine.randomness import checked_seed
from hearts_env.engine.scoring import can_shoot
from hearts_env.game.cards import Card
from hearts_env.game.game import Hand
from hearts_env.game.view import View, Views
from hearts_env.policies import PolicySpec
from hearts_env.policies.trained import rule_warnings
from hearts_env.records.record import checked_hand, players_of
from hearts_env.records.replaying import position, steps_of

QUEEN = Card("QS")
HIGHER_SPADES = {Card("KS"), Card("AS")}
MOON_THREAT = 3  # penalty cards, all taken by one seat
PARTS_OF_A_POINT = 1000  # costs are rounded to these, so that their sums are exact


class PlayedHand(NamedTuple):
    place: int  # among all the hands, from 0
    hand: Hand
    seats: list[int]  # the player's


@checks_keywords
def review(
    records: Iterable[Hand],
    player: str | None = None,
    judge: PolicySpec = DEFAULT_JUDGE,
    *,
    sample: int | None = None,
    seed: int | None = 0,
    progress: Callable[[int], object] | None = None,
) -> Review:
    """What each of a player's decisions cost, judged on the mover's view alone.

    The judge first chooses as it would in play. If that is the player's choice, the cost is 0.
    Otherwise it is the difference between their `values`. A pass is changed into the judge's one
    card at a time, and each change is valued as the third pick, so that whole passes are compared.

    The largest of several noisy values is too large. `master` corrects its values for that.
    `search` and `master-v0` take the values from a second copy under another seed, so their costs
    can be negative, and dropping those would raise the mean.

    A judge of your own has `choose(view)` and `values(views)`, and `counts_wins = True` if its
    values in a match are percentage points of the chance of winning. If it samples, it must use
    other deals for the two. It must keep no memory, because it is asked out of order.

    Args:
        records: Hands, such as those of `read_records(path)` or `game.hands`.
        player: Whose decisions to review. A bare name finds its newest version among the records.
            By default it is every seat's.
        judge: A policy that has `values`.
        sample: Review only this many of the player's hands, drawn at random.
        seed: Decides the sample, and the deals of a judge that has a seed.
        progress: Is called with 1 after each hand.

    Returns:
        The review. Points and chances of winning cannot be added up, so if single hands are mixed
        with hands from matches, the latter have their own review in its `matches`.

    Raises:
        ValueError: If there are no hands, the player is not in them, or the judge has no `values`.

    Examples:
        >>> from hearts_env import Game, review
        >>> game = Game(seed=0)
        >>> while not game.over:
        ...     _ = game.play(game.legal_cards()[0])
        >>> found = review(game.hands, "North", judge="search:worlds=8")
        >>> found.hands, found.unit
        (1, 'points')
    """
    seed = checked_seed(seed)
    judging = Judge(judge, seed)
    player, hands = hands_of(records, player, sample, seed)
    return review_hands(hands, player, judging, seed, progress)


def hands_of(
    records: Iterable[Hand], player: str | None, sample: int | None, seed: int
) -> tuple[str | None, list[PlayedHand]]:
    """A player's full name and their hands. A sample takes memory only for its own size."""
    if not isinstance(records, Iterable) or isinstance(records, str):
        raise BadType(f"Expected hands, such as read_records(path), not {records!r:.60}.")
    size = None if sample is None else whole_number("sample", sample, 1)
    names: set[str] = set()
    # Which version a bare name means is known only at the end, so each is sampled by itself.
    chances = collections.defaultdict[str | None, random.Random](lambda: random.Random(seed))
    heaps = collections.defaultdict[str | None, list[tuple[float, PlayedHand]]](list)
    for place, hand in enumerate(map(checked_hand, records)):
        names.update(players := players_of(hand))
        meant = [n for n in dict.fromkeys(players) if find_version(str(player), [n]) == n]
        for name in [None] if player is None else meant:
            seats = [seat for seat in range(SEATS) if name in (None, players[seat])]
            heapq.heappush(heaps[name], (-chances[name].random(), PlayedHand(place, hand, seats)))
            if size is not None and len(heaps[name]) > size:
                heapq.heappop(heaps[name])
    if not names:
        raise BadValue("There are no hands to review.")
    if player is not None:
        player = one_of("player", find_version(str(player), names), sorted(names))
    return player, sorted(played for _, played in heaps[player])


def review_hands(
    hands: Sequence[PlayedHand],
    player: str | None,
    judge: Judge,
    seed: int,
    progress: Callable[[int], object] | None = None,
) -> Review:
    by_unit = collections.defaultdict[str, list[PlayedHand]](list)
    for played in hands:
        by_unit[unit_of(judge.policy, position(played.hand, 0).view())].append(played)
    first, *rest = (
        _review_alike(by_unit[unit], player, judge, seed, unit, progress)
        for unit in UNITS
        if unit in by_unit
    )
    all_rules = dict.fromkeys(played.hand.rules for played in hands)
    warnings = tuple(text for rules in all_rules for text in rule_warnings([judge.policy], rules))
    return dataclasses.replace(first, warnings=warnings, matches=rest[0] if rest else None)


def _review_alike(
    hands: Sequence[PlayedHand],
    player: str | None,
    judge: Judge,
    seed: int,
    unit: str,
    progress: Callable[[int], object] | None,
) -> Review:
    decisions: list[Decision] = []
    # A duplicate deal is played several times, and those hands are not independent.
    deals = collections.defaultdict[str, np.ndarray](lambda: np.zeros(2, np.int64))
    for played in hands:
        judged = list(_decisions(played, judge))
        decisions += judged
        cost = round(PARTS_OF_A_POINT * sum(decision.cost for decision in judged))
        deals[played.hand.deal] += cost, PARTS_OF_A_POINT * len(played.seats)
        if progress:
            progress(1)
    tally = Tally(2)
    tally.add(np.array([*deals.values()]))
    cost_per_hand, ci95 = tally.estimate((0, 1))
    seats = sum(len(played.seats) for played in hands)
    return Review(
        player=player,
        judge=judge.policy.name,
        seed=seed,
        hands=len(hands),
        cost_per_hand=cost_per_hand,
        ci95=ci95,
        costs={
            topic: sum(each.cost for each in decisions if topic in topics(each)) / seats
            for topic in KINDS + THEMES
        },
        decisions=tuple(sorted(decisions, key=lambda decision: -decision.cost)),
        unit=unit,
    )


def _decisions(played: PlayedHand, judge: Judge) -> Iterator[Decision]:
    """Those with more than one legal card."""
    for step, (moves, choices) in enumerate(steps_of(played.hand).items()):
        for seat in sorted(choices.keys() & played.seats):
            first = PASS_SIZE * seat if len(choices) == SEATS else moves
            game = position(played.hand, first)
            if len((view := game.view()).legal) == 1:
                continue
            cards = choices[seat]
            best = choice(judge.policy, game)
            verdict = judge.verdict(game, cards, best)
            yield Decision(
                hand=played.place,
                move=first + cards.index(verdict.played),
                step=step,
                seat=seat,
                kind=_kind(view),
                queen=_is_about_the_queen(view, {*cards} ^ {*best} or {*cards}),
                moon=_moon_is_near(view),
                played=verdict.played,
                best=verdict.best,
                cost=round(PARTS_OF_A_POINT * verdict.cost) / PARTS_OF_A_POINT,
                passed=cards if view.passing else (),
                best_pass=tuple(best) if view.passing else (),
            )


def _kind(view: View) -> str:
    if view.passing:
        return "pass"
    if not view.trick:
        return "lead"
    return "follow" if view.legal[0].suit == view.trick[0][1].suit else "discard"


def _is_about_the_queen(view: View, at_stake: set[Card]) -> bool:
    if QUEEN in at_stake or any(card == QUEEN for _, card in view.trick):
        return True
    return bool(at_stake & HIGHER_SPADES) and all(card != QUEEN for _, card in view.plays)


def _moon_is_near(view: View) -> bool:
    state = Views.of([view]).packed.view(np.recarray)[0]
    return any(
        can_shoot(state, seat) and int(taken & PENALTY_CARDS).bit_count() >= MOON_THREAT
        for seat, taken in enumerate(state.taken)
    )
