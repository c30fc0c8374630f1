"""Where a player's points go: recorded hands, gone through by a judge."""

import collections
import dataclasses
import heapq
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hearts_env.arena.review.judge import DEFAULT_JUDGE, Judge, choice
from hearts_env.arena.statistics import Interval, Tally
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

KINDS = ("pass", "lead", "follow", "discard")  # each decision is of one kind
THEMES = ("queen", "moon")  # and may also have either of these, or both
QUEEN = Card("QS")
HIGHER_SPADES = {Card("KS"), Card("AS")}
MOON_THREAT = 3  # penalty cards, all taken by one seat
PARTS_OF_A_POINT = 1000  # costs are rounded to these, so that their sums are exact


@dataclasses.dataclass(frozen=True, kw_only=True, slots=True)
class Decision:
    """A card that was played from the position `records[hand].game(move)`, or a whole pass.

    For a pass, `played` and `best` are the two cards whose exchange gains the most.
    """

    hand: int
    move: int
    step: int  # in the replay, where the whole pass is one step
    seat: int
    kind: str
    queen: bool
    moon: bool
    played: Card
    best: Card  # the judge's pick
    cost: float
    passed: tuple[Card, ...]  # these two are empty after the pass
    best_pass: tuple[Card, ...]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Review:
    """Costs are in points for one seat and hand, as an edge is."""

    player: str | None
    judge: str
    seed: int
    hands: int
    cost_per_hand: float
    ci95: Interval
    costs: dict[str, float]  # a hand, for each of the kinds and themes
    decisions: tuple[Decision, ...] = dataclasses.field(repr=False)  # the worst first
    warnings: tuple[str, ...] = ()  # about a judge that was trained under other rules

    def __str__(self) -> str:
        low, high = self.ci95
        summary = (
            f"{'Each seat' if self.player is None else self.player} gives away "
            f"{self.cost_per_hand:.2f} points a hand (95% interval {low:.2f} to {high:.2f}), "
            f"judged by {self.judge} over {self.hands:,} {'hand' if self.hands == 1 else 'hands'}"
        )
        return "\n".join([summary, *(f"Warning: {text}" for text in self.warnings)])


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

    Without a `player`, every seat is reviewed. `sample` takes that many of the player's hands at
    random, and `progress` is called with 1 after each hand.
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
        warnings=tuple(
            text
            for rules in dict.fromkeys(played.hand.rules for played in hands)
            for text in rule_warnings([judge.policy], rules)
        ),
    )


def topics(decision: Decision) -> list[str]:
    return [decision.kind, *(theme for theme in THEMES if getattr(decision, theme))]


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
