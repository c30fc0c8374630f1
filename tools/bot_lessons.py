"""The decisions that `advanced`'s card play is fitted on, for tune_bots.py.

The bot decides from five sums, each linear in its weights. Their slopes are read off the bot's own
code, one weight at a time.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hearts_env import Games, Policy, Tables, Views
from hearts_env.bots import advanced
from hearts_env.bots.counting import count_suit, distinct_cards, exit_cards, scratch_suit
from hearts_env.bots.defence import alarm_at, spot_shooter
from hearts_env.bots.shooting import HOPELESS, has_moon_strength
from hearts_env.bots.stages import OWN_MOON, RIVALS_MOON, STAGES, stage_of
from hearts_env.bots.weights import pack
from hearts_env.compiler.decorators import kernel
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import CARDS, SEATS, suit_of
from hearts_env.engine.sampling import possible_holdings
from hearts_env.engine.state import NOBODY, PLAYING, TABLE
from hearts_env.game.view import masks_of
from hearts_env.policies.levels import CompiledBot

Sections: TypeAlias = dict[str, dict[str, Any]]
Floats: TypeAlias = NDArray[np.floating]

SUMS = POINTS, AGAINST_MOON, FOR_MOON, ALARM, PROSPECT = range(5)  # the last two are not by card
# The sum that a section adds to, by the last word of its name. The others are not fitted.
SUM_OF = {
    **dict.fromkeys(("lead", "follow", "discard", "risk", "relief", "attack", "shape"), POINTS),
    **dict.fromkeys(("stop", "guard"), AGAINST_MOON),
    **dict.fromkeys(("shoot", "timing", "run"), FOR_MOON),
    **dict.fromkeys(("alarm", "suspicion", "worry"), ALARM),
    **dict.fromkeys(("moon", "outlook"), PROSPECT),
}
BATCH = 2048
DECISIONS_A_HAND = 26  # of two seats, roughly
RULED_OUT = -1000.0
FAINT_HOPE = -1.0  # a prospect from which a decision bears on the bot's own moon


class Batch(NamedTuple):
    """Decisions, with a row for each of their distinct cards."""

    decision: NDArray[np.intp]  # of each row
    taught: Floats  # the teacher's chance of each row's card
    outcomes: Floats  # of each row's card, if played out: the edge, and whether a rival shot
    offsets: list[Floats]  # each sum when every weight is zero
    slopes: list[sparse.csr_array]  # and what a unit of each weight adds to it


def bot_with(level: str, sections: Sections) -> CompiledBot:
    bot = CompiledBot(level, 0)
    bot.packed[level] = pack(sections)[: bot.packed[level].size]
    return bot


def weights_in(sections: Sections, which: int) -> list[tuple[str, str]]:
    """The section and the name of each weight in one of the sums."""
    fitted = (section for section in sections if SUM_OF.get(section.split("_")[-1]) == which)
    return [(section, name) for section in fitted for name in sections[section]]


def lessons(
    sections: Sections, teacher: Any, opponent: Policy | None, hands: int, seed: int, moons: bool
) -> list[Batch]:
    """The bot's decisions in so many hands, against an opponent or else itself.

    With `moons`, only those that bear on a moon are kept, and each of their cards is played out.
    """
    bot = bot_with("advanced", sections)
    opponent = opponent or bot
    tables = Tables(hands, seed=seed, opponents={1: opponent, 3: opponent}, skip_forced=True)
    games = _decisions(bot, tables, moons)
    games = games[np.random.default_rng(seed).permutation(len(games))]
    views = games.views()
    stages, distinct, prospects = _surveyed(views, bot.packed["advanced"][0])
    places = np.flatnonzero(masks_of(distinct))
    decision = places // CARDS
    # A card's chance takes in those of the cards that play alike, which lie just above it.
    taught = np.add.reduceat(teacher.probabilities(views).ravel(), places)
    outcomes = np.zeros((len(places), 2), np.float32)
    for rows in np.array_split(np.arange(len(places)), len(places) // BATCH + 1) if moons else ():
        outcomes[rows] = _played_out(games, places[rows], [bot, opponent] * 2)
    needed = {AGAINST_MOON: stages // STAGES[1] <= RIVALS_MOON, FOR_MOON: prospects > HOPELESS / 2}
    forms = []
    for which in SUMS:
        at = places if which < ALARM else CARDS * np.arange(len(views))
        rows = np.flatnonzero(needed.get(which, stages >= 0)[at // CARDS])
        forms.append(_linear_form(which, sections, views.packed, at, rows, stages))
    batches = []
    for start in range(0, len(views), BATCH):
        some = slice(*np.searchsorted(decision, [start, start + BATCH]))
        cuts = [some if which < ALARM else slice(start, start + BATCH) for which in SUMS]
        offsets = [form[0][cut] for form, cut in zip(forms, cuts, strict=True)]
        slopes = [form[1][cut] for form, cut in zip(forms, cuts, strict=True)]
        batches.append(Batch(decision[some] - start, taught[some], outcomes[some], offsets, slopes))
    return batches


def _decisions(bot: CompiledBot, tables: Tables, moons: bool) -> Games:
    tables.reset()
    kept = []
    for _ in range(DECISIONS_A_HAND):
        views = tables.views()
        stages, distinct, prospects = _surveyed(views, bot.packed["advanced"][0])
        wanted = (views.packed["phase"] == PLAYING) & (distinct & distinct - 1 != 0)
        if moons:
            one_may_shoot = np.isin(stages // STAGES[1], (RIVALS_MOON, OWN_MOON))
            wanted &= one_may_shoot | (prospects > FAINT_HOPE)
        kept.append(tables.games()[wanted].packed.view(np.uint8))  # records would lose padding
        tables.step(bot.act(views))
    return Games(np.concatenate(kept).view(TABLE), views.rules)


def _played_out(games: Games, places: NDArray, seats: list[Policy]) -> NDArray:
    """The outcome of each card for its player, with the hidden hands as they really are."""
    tried = games[places // CARDS]
    movers = tried.turn
    tried.play(places % CARDS)
    tried.playout(seats)
    own, shooter = tried.scores[np.arange(len(places)), movers], tried.packed["shooter"]
    edge = (tried.scores.sum(axis=1) - SEATS * own) / (SEATS - 1)
    return np.column_stack([edge, (shooter != NOBODY) & (shooter != movers)])


def _linear_form(
    which: int,
    sections: Sections,
    views: Rows,
    places: NDArray,
    needed: NDArray,
    stages: NDArray,
) -> tuple[Floats, sparse.csr_array]:
    """A sum's offsets, and its slopes in the `needed` rows. POINTS has a column for each stage."""

    def added_up(weights: Sections, rows: Any) -> Floats:
        return _added_up(which, views, pack({"care": sections["care"], **weights}), places[rows])

    names, offsets = weights_in(sections, which), added_up({}, ...)
    reached = {}  # the rows that each section has a say in
    for section in dict(names):
        uneven = {name: np.sqrt(2 + place) for place, name in enumerate(sections[section])}
        reached[section] = needed[added_up({section: uneven}, needed) != offsets[needed]]
    width, entries = np.prod(STAGES) if which == POINTS else 1, []
    for column, (section, name) in enumerate(names):
        slopes = added_up({section: {name: 1}}, reached[section]) - offsets[reached[section]]
        rows = reached[section][slopes != 0]
        columns = column * width + stages[places[rows] // CARDS] % width
        entries.append((slopes[slopes != 0], rows.astype(np.int32), columns.astype(np.int32)))
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    return offsets, sparse.csr_array((values, (rows, columns)), (len(places), len(names) * width))


def _surveyed(views: Views, weights: Rows) -> tuple[NDArray, NDArray, Floats]:
    """Each view's stage, its distinct cards and its prospect of a moon."""
    stages, distinct = np.empty((2, len(views)), np.int64)
    _survey(views.packed, stages, distinct)
    return (
        stages,
        distinct,
        _added_up(PROSPECT, views.packed, weights, CARDS * np.arange(len(views))),
    )


def _added_up(which: int, views: Rows, weights: Rows, places: NDArray) -> Floats:
    """One of the sums at each place, which is `CARDS * row + card`."""
    out = np.empty(len(places), np.float32)
    _add_up(which, views, weights, places, out)
    return out


@kernel
def _survey(views: Rows, stages: NDArray, distinct: NDArray) -> None:
    for row in range(len(views)):
        stages[row], distinct[row] = stage_of(views[row]), distinct_cards(views[row])


@kernel
def _add_up(which: int, views: Rows, weights: Rows, places: NDArray, out: NDArray) -> None:
    w, suit = weights[0], scratch_suit()
    for row in range(len(places)):
        view, card = views[places[row] // CARDS], places[row] % CARDS
        shooter = spot_shooter(view)
        if which == ALARM:
            out[row] = alarm_at(view, shooter, w)
        elif which == PROSPECT:
            strong = has_moon_strength(view, 0.0)
            out[row] = advanced.prospect_of_moon(view, w) if strong else HOPELESS
        else:
            holdings, exits = possible_holdings(view), exit_cards(view)
            count_suit(view, holdings, suit_of(card), w.care.thorough, suit)
            if which == POINTS:
                cards = advanced.to_evade(view, holdings, shooter, w.care)
                out[row] = (
                    advanced.worth_for_points(view, suit, card, exits, w)
                    if cards >> card & 1
                    else RULED_OUT
                )
            elif which == AGAINST_MOON:
                out[row] = advanced.worth_against_moon(view, suit, card, shooter, w)
            else:
                out[row] = advanced.worth_for_moon(view, suit, card, exits, w)
