"""What a seat may believe about the hands that it cannot see."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.clues import LEARNED, OTHERS
from hearts_env.belief.deals import deal_again, write_chances
from hearts_env.belief.network import NEURAL, deal_and_pick, refine_chances
from hearts_env.common.errors import BadValue, checks_keywords, unknown
from hearts_env.common.names import bare, with_version
from hearts_env.engine.cards import CARDS
from hearts_env.game.games import Games
from hearts_env.game.view import View, Views

TABLES = {"learned-v0": LEARNED, "neural-v0": LEARNED, "uniform-v0": np.zeros_like(LEARNED)}
NETWORKS = {"neural-v0": NEURAL}


class Belief:
    """A chance for every deal that fits a view.

    `"learned"` reads the other seats' passes and plays. `"neural"` also judges each hand as a
    whole, which is slower and reads strong players better. `"uniform"` takes all deals alike.
    """

    @checks_keywords
    def __init__(self, name: str = "learned") -> None:
        if not isinstance(name, str) or with_version(name) not in TABLES:
            raise BadValue(unknown("belief", name, map(bare, TABLES)))
        self.name = with_version(name)

    def chances(self, views: Iterable[View]) -> NDArray[np.float64]:
        """(n, 3, 52): each card's chance of lying with left, across and right.

        During the pass they are the chances of having been dealt the card.
        """
        batch = Views.of(views)
        chances = np.zeros((len(batch), OTHERS, CARDS))
        write_chances(batch.packed, TABLES[self.name], chances)
        if self.name in NETWORKS:
            refine_chances(batch.packed, TABLES[self.name], NETWORKS[self.name], chances)
        totals = chances.sum(1, keepdims=True)  # rounding can leave a card's a little off 1
        return np.divide(chances, totals, out=chances, where=totals > 0)

    @checks_keywords
    def sample(self, views: Iterable[View], n: int, seed: int | None = None) -> Games:
        """As `views.sample(n, seed)`, with each deal drawn as often as it is believed."""
        batch = Views.of(views)
        games = batch.sample(n, seed)
        if self.name in NETWORKS:
            deal_and_pick(batch.packed, TABLES[self.name], NETWORKS[self.name], games.packed)
        else:
            deal_again(batch.packed, TABLES[self.name], games.packed)
        return games

    def __repr__(self) -> str:
        return f"Belief({self.name!r})"
