"""What a seat may believe about the hands that it cannot see."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.clues import LEARNED, OTHERS
from hearts_env.belief.deals import deal_again, write_chances
from hearts_env.belief.network import MOST_CANDIDATES, NEURAL
from hearts_env.belief.resampling import Model, deal_and_pick, refine_chances
from hearts_env.belief.styles import HEADS
from hearts_env.common.errors import BadValue, checks_keywords, unknown
from hearts_env.common.names import bare, with_version
from hearts_env.engine.cards import CARDS
from hearts_env.game.games import Games
from hearts_env.game.view import View, Views

NETWORKS = {
    "neural-v0": Model(LEARNED, NEURAL, HEADS[:0], candidates=640, picks=10),
    "neural-v1": Model(LEARNED, NEURAL, HEADS, candidates=MOST_CANDIDATES, picks=32),
}
TABLES = dict.fromkeys(["learned-v0", *NETWORKS], LEARNED) | {"uniform-v0": np.zeros_like(LEARNED)}


class Belief:
    """A chance for every deal that fits a view.

    It uses the view alone, needs no PyTorch, and never rules out a holder that the rules allow.

    - `"uniform"` takes all deals alike, as `views.sample` does.
    - `"learned"` lets each pass and play move a weight for every card that the seat may hold. It
      is quick, and its chances and samples are exact for that model.
    - `"neural"` also has a network judge each hand as a whole, as if every seat played well.
    - `"neural-v1"` first tells whether each seat has played carefully, by habit or at random in
      this hand, and has the same network read it accordingly. `master` uses this one.

    The network picks among large pools of deals that are drawn by the learned weights, so it is far
    slower, and a deal that it finds very likely may be picked more than once.

    Args:
        name: One of those above. A bare name means `-v0`, because trained networks depend on it.

    Raises:
        ValueError: If the name is unknown.

    Examples:
        >>> from hearts_env import Belief, View
        >>> view = View.from_dict({"hand": "Q32.T98.7654.43", "plays": "2C 5C AC 9C 4S 5S"})
        >>> Belief().chances([view]).shape
        (1, 3, 52)
        >>> len(Belief().sample([view], 100, seed=0))
        100
    """

    @checks_keywords
    def __init__(self, name: str = "learned") -> None:
        if not isinstance(name, str) or with_version(name) not in TABLES:
            raise BadValue(unknown("belief", name, map(bare, TABLES)))
        self.name = with_version(name)

    def chances(self, views: Iterable[View]) -> NDArray[np.float64]:
        """Each card's chance of lying with each of the other seats.

        During the pass they are the chances of having been dealt the card. A neural belief's are
        estimates from about 10,000 deals, which are always the same for the same view.

        Args:
            views: One view or a batch.

        Returns:
            `(n, 3, 52)`, for left, across and right.
        """
        batch = Views.of(views)
        chances = np.zeros((len(batch), OTHERS, CARDS))
        write_chances(batch.packed, TABLES[self.name], chances)
        if self.name in NETWORKS:
            refine_chances(batch.packed, NETWORKS[self.name], chances)
        totals = chances.sum(1, keepdims=True)  # rounding can leave a card's a little off 1
        return np.divide(chances, totals, out=chances, where=totals > 0)

    @checks_keywords
    def sample(self, views: Iterable[View], n: int, seed: int | None = None) -> Games:
        """Draw deals as often as they are believed.

        Args:
            views: One view or a batch.
            n: How many games to draw for each view.
            seed: The same seed gives a view the same games in any batch. None draws a fresh one.

        Returns:
            The games, with each view's together.
        """
        batch = Views.of(views)
        games = batch.sample(n, seed)
        if self.name in NETWORKS:
            deal_and_pick(batch.packed, NETWORKS[self.name], games.packed)
        else:
            deal_again(batch.packed, TABLES[self.name], games.packed)
        return games

    def __repr__(self) -> str:
        return f"Belief({self.name!r})"
