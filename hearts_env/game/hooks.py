"""The work behind the methods that need a higher layer. `hearts_env/__init__.py` fills them in."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    from hearts_env.game.games import Game, Games, Views
    from hearts_env.game.view import View

encode_views: Callable[["Views", Any], NDArray[Any]]  # `Views.encode`, given an encoder
play_out: Callable[["Games", Any, int | None, int], None]  # `Games.playout`, given its arguments
game_as_html: Callable[["Game"], str]  # what a notebook shows
view_as_html: Callable[["View"], str]
