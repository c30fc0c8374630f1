"""Where a player's points go: recorded hands, gone through by a judge."""

import collections
import dataclasses
import heapq
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hearts_env.arena.review.judge import DEFAULT_JUDGE, POINTS, WIN, Judge, choice, unit_of
from hearts_env.arena.statistics import Interval, Tally
from hearts_env.common.errors import BadType, BadValue, checks_keywords, one_of, whole_number
from hearts_env.common.names import find_version
from hearts_env.engine.cards import PASS_SIZE, PENALTY_CARDS, SEATS
from hearts_env.engine.randomness import checked_seed
from hearts_env.engine.scoring import can_shoot
from hearts_env.game.cards import Card
from hearts_env.game.game import Game, Hand
from hearts_env.game.games import Games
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
UNIT_NAMES = {POINTS: "points", WIN: "percentage points of the chance of winning"}
PARTS_OF_A_POINT = 1000  # costs are rounded to these, so that their sums are exact


@dataclasses.dataclass(frozen=True, kw_only=True, slots=True)
class Decision:
    """A card that was played, or a whole pass, with the judge's opinion of it.

    Attributes:
        hand: The hand's place among the records, from 0. The command and the replay count from 1.
        move: The number of moves before it, so `records[hand].game(move)` is its position.
        step: Its step in the replay, where the whole pass is one step.
        seat: The seat that chose.
        kind: `"pass"`, `"lead"`, `"follow"` or `"discard"`.
        queen: Whether Q♠ was in the trick or was either choice, or A♠ or K♠ was either choice
            while she was unplayed.
        moon: Whether one seat had taken all the penalty cards so far, and at least three, and
            could still shoot the moon.
        played: The player's card. For a pass, `played` and `best` are the two cards whose exchange
            gains the most.
        best: The judge's card.
        cost: The value of the judge's choice less the player's, in the review's `unit`.
        passed: The player's three cards, for a pass. Otherwise it is empty.
        best_pass: The judge's three cards, likewise.
    """

    hand: int
    move: int
    step: int
    seat: int
    kind: str
    queen: bool
    moon: bool
    played: Card
    best: Card
    cost: float
    passed: tuple[Card, ...]
    best_pass: tuple[Card, ...]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Review:
    """What a player's decisions cost.

    `hearts review --out` saves these fields as JSON, with `"format": "hearts-review"` and
    `"version": 2`. Version 1 has no `unit` or `warnings`, and its costs are points.

    Attributes:
        player: The player's full name, or None if every seat was reviewed.
        judge: The judge's full name.
        seed: The seed of the sample, and of a judge that has one.
        hands: How many hands were reviewed.
        cost_per_hand: The mean cost of one seat's decisions in one hand.
        ci95: Its 95% interval, over deals. One deal has none, which is `null` in JSON.
        costs: That mean for each `kind` of decision, which add up to it, and for `queen` and
            `moon`, which overlap them.
        decisions: Every decision with more than one legal card, the costliest first.
        warnings: A sentence for each network of the judge's that was trained under other rules.
        unit: `"points"` of edge, or `"win"` for percentage points of the chance of winning the
            match. It is `"win"` if all the hands are from matches and the judge counts wins, as
            `master` does.
    """

    player: str | None
    judge: str
    seed: int
    hands: int
    cost_per_hand: float
    ci95: Interval
    costs: dict[str, float]
    decisions: tuple[Decision, ...] = dataclasses.field(repr=False)
    warnings: tuple[str, ...] = ()
    unit: str = POINTS

    def __str__(self) -> str:
        low, high = self.ci95
        summary = (
            f"{'Each seat' if self.player is None else self.player} gives away "
            f"{self.cost_per_hand:.2f} {UNIT_NAMES[self.unit]} a hand "
            f"(95% interval {low:.2f} to {high:.2f}), "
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
        The review. If single hands are mixed with hands from matches, all costs are in points.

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
    decisions: list[Decision] = []
    # A duplicate deal is played several times, and those hands are not independent.
    deals = collections.defaultdict[str, np.ndarray](lambda: np.zeros(2, np.int64))
    units = {unit_of(judge.policy, position(played.hand, 0).view()) for played in hands}
    for played in hands:
        judged = list(_decisions(played, judge, in_points=len(units) > 1))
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
        unit=WIN if units == {WIN} else POINTS,
    )


def topics(decision: Decision) -> list[str]:
    return [decision.kind, *(theme for theme in THEMES if getattr(decision, theme))]


def _decisions(played: PlayedHand, judge: Judge, in_points: bool) -> Iterator[Decision]:
    """Those with more than one legal card."""
    for step, (moves, choices) in enumerate(steps_of(played.hand).items()):
        for seat in sorted(choices.keys() & played.seats):
            first = PASS_SIZE * seat if len(choices) == SEATS else moves
            game = position(played.hand, first)
            if len((view := game.view()).legal) == 1:
                continue
            cards = choices[seat]
            best = choice(judge.policy, game)
            verdict = judge.verdict(_as_single_hand(game) if in_points else game, cards, best)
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


def _as_single_hand(game: Game) -> Game:
    games = Games.of([game])
    games.packed["is_match"], games.packed["scores"] = False, 0
    return games[0]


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
