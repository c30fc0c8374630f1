"""A game as text or as a picture. Both show all four hands, so they are for onlookers only."""

from typing import Any

from hearts_env.common.printing import for_stdout
from hearts_env.game.game import Game
from hearts_env.render.text import render_text

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 2}


def render_game(game: Game, mode: str) -> Any:
    """Text for `ansi`, pixels for `rgb_array`; `human` prints the text and returns None."""
    if mode == "rgb_array":
        from hearts_env.render.picture import render_picture  # needs Pillow

        return render_picture(game)
    if mode == "ansi":
        return render_text(game)
    print(for_stdout(render_text(game)), end="\n\n")
    return None
