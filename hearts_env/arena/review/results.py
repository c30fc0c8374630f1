"""What a review returns, and its tables."""

import dataclasses

from rich import box
from rich.table import Table

from hearts_env.arena.review.judge import POINTS, WIN
from hearts_env.arena.statistics import Interval
from hearts_env.arena.tabular import Block, Row, Tabular, escaped_text, new_table
from hearts_env.common.printing import escaped
from hearts_env.game.cards import SEAT_NAMES, Card, spell

KINDS = ("pass", "lead", "follow", "discard")  # each decision is of one kind
THEMES = ("queen", "moon")  # and may also have either of these, or both
UNIT_NAMES = {POINTS: "points a hand", WIN: "percentage points a hand of its chance of winning"}
LABELS = {"queen": "About Q♠", "moon": "With a moon near"}
WORST_SHOWN = 10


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
class Review(Tabular):
    """What a player's decisions cost.

    `hearts review --out` saves these fields as JSON, with `"format": "hearts-review"` and
    `"version": 2`. Version 1 has no `unit`, `warnings` or `matches`, and its costs are points.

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
            match. It is `"win"` if the hands are from matches and the judge counts wins, as
            `master` does.
        matches: None, unless such a judge was given single hands together with hands from matches.
            It is then the review of the latter, and the other fields cover the single hands.
    """

    player: str | None
    judge: str
    seed: int
    hands: int
    cost_per_hand: float
    ci95: Interval
    costs: dict[str, float]
    decisions: tuple[Decision, ...]
    warnings: tuple[str, ...] = ()
    unit: str = POINTS
    matches: "Review | None" = None

    @property
    def parts(self) -> list["Review"]:
        """This review, and then `matches` if there is one."""
        return [self, self.matches] if self.matches else [self]

    def rows(self) -> list[Row]:
        """Give the decisions as `pandas.DataFrame` takes them.

        Returns:
            A dict of the fields of each `Decision`, the costliest first, with the cards as text and
            the review's `unit`. Those of `matches` follow.
        """
        return [_row(each) | {"unit": part.unit} for part in self.parts for each in part.decisions]

    def blocks(self, worst: int = WORST_SHOWN) -> list[Block]:
        lines = [f"{self._summary()}.", *self._warning_lines()]
        blocks: list[Block] = [*map(escaped_text, lines), _costs_table(self)]
        if mistakes := self.mistakes(worst):
            blocks.append(_worst_table(mistakes))
        return blocks + (self.matches.blocks(worst) if self.matches else [])

    def mistakes(self, most: int) -> list[Decision]:
        return [each for each in self.decisions[:most] if each.cost > 0]

    def __repr__(self) -> str:
        units = {POINTS: " points", WIN: "% of a win"}
        cost = ", ".join(
            f"{part.cost_per_hand:.2f}{units[part.unit]} a hand" for part in self.parts
        )
        return escaped(f"<Review of {'each seat' if self.player is None else self.player}: {cost}>")

    def __str__(self) -> str:
        lines = [*(part._summary() for part in self.parts), *self._warning_lines()]
        return "\n".join(map(escaped, lines))

    def _warning_lines(self) -> list[str]:
        return [f"Warning: {text}" for text in self.warnings]

    def _summary(self) -> str:
        low, high = self.ci95
        return (
            f"{'Each seat' if self.player is None else self.player} gives away "
            f"{self.cost_per_hand:.2f} {UNIT_NAMES[self.unit]} "
            f"(95% interval {low:.2f} to {high:.2f}), "
            f"judged by {self.judge} over {self.hands:,} {'hand' if self.hands == 1 else 'hands'}"
        )


def topics(decision: Decision) -> list[str]:
    return [decision.kind, *(theme for theme in THEMES if getattr(decision, theme))]


def _row(decision: Decision) -> Row:
    cards = {"played": [decision.played], "best": [decision.best]}
    cards |= {"passed": [*decision.passed], "best_pass": [*decision.best_pass]}
    fields = {field.name: getattr(decision, field.name) for field in dataclasses.fields(decision)}
    return fields | {name: spell(each) for name, each in cards.items()}


def _costs_table(review: Review) -> Table:
    heading = "Win % a hand" if review.unit == WIN else "Points a hand"
    table = new_table("Decision", heading, "Judge differs")
    for topic, cost in review.costs.items():
        differs = [each.played != each.best for each in review.decisions if topic in topics(each)]
        count = f"{sum(differs):,} of {len(differs):,}"
        label = LABELS.get(topic, topic.title())
        table.add_row(label, f"{cost:.2f}", count, end_section=topic == KINDS[-1])
    return table


def _worst_table(decisions: list[Decision]) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("Cost", "Hand"):
        table.add_column(heading, justify="right")
    for heading in ("Decision", "Played", "Best", "In the replay"):
        table.add_column(heading, overflow="fold")
    for each in decisions:
        number, seat = each.hand + 1, SEAT_NAMES[each.seat]
        cards = spell(each.passed or [each.played]), spell(each.best_pass or [each.best])
        place = f"#{number}.{each.step}?seat={seat[0]}"
        table.add_row(f"{each.cost:.1f}", str(number), ", ".join(topics(each)), *cards, place)
    return table
