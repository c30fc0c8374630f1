"""Card faces, drawn from shapes and Pillow's own font so that no system font is needed."""

import functools
import math

from PIL import Image, ImageDraw, ImageFont

from hearts_env.game.cards import RANK_LETTERS, Card
from hearts_env.render.style import EDGE, GOLD, PAPER, SUIT_COLOURS

CARD_WIDTH, CARD_HEIGHT = 64, 90
SMOOTHING = 4  # shapes are drawn this many times too large, then shrunk

Outline = list[tuple[float, float]]  # within a square from -1 to 1, y downwards


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.cache
def card_face(card: Card, paper: str = PAPER, ringed: bool = False) -> Image.Image:
    """The rank and suit stay readable when the next card covers all but the left edge."""
    face = Image.new("RGBA", (CARD_WIDTH * SMOOTHING, CARD_HEIGHT * SMOOTHING))
    draw, ink = ImageDraw.Draw(face), SUIT_COLOURS[card.suit]
    edge, edge_width = (GOLD, 3) if ringed else (EDGE, 1)
    corners = (0, 0, face.width - 1, face.height - 1)
    draw.rounded_rectangle(corners, 7 * SMOOTHING, paper, edge, edge_width * SMOOTHING)
    rank = RANK_LETTERS[card.rank].replace("T", "10")
    rank_font = font((20 if len(rank) > 1 else 23) * SMOOTHING)
    draw.text((16 * SMOOTHING, 25 * SMOOTHING), rank, ink, rank_font, "ms", stroke_width=2)
    for x, y, radius in ((16, 40, 9), (44, 67, 14)):
        for outline in _SUIT_OUTLINES[card.suit]:
            points = [(x + radius * across, y + radius * down) for across, down in outline]
            draw.polygon([(px * SMOOTHING, py * SMOOTHING) for px, py in points], ink)
    return face.reduce(SMOOTHING)


_ANGLES = [math.tau * step / 72 for step in range(72)]


def _disc(x: float, y: float, radius: float) -> Outline:
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in _ANGLES]


def _heart() -> list[Outline]:
    point = [(-0.86, -0.1), (0.0, -0.5), (0.86, -0.1), (0.0, 1.0)]
    return [_disc(-0.46, -0.42, 0.51), _disc(0.46, -0.42, 0.51), point]


_STEM = [(0.0, -0.2), (0.1, 0.6), (0.36, 1.0), (-0.36, 1.0), (-0.1, 0.6)]
_LEAVES = [
    _disc(0, -0.55, 0.44),
    _disc(-0.53, 0.2, 0.44),
    _disc(0.53, 0.2, 0.44),
    _disc(0, 0, 0.25),
]
_SUIT_OUTLINES: tuple[list[Outline], ...] = (
    [*_LEAVES, _STEM],
    [[(0.0, -1.05), (0.8, 0.0), (0.0, 1.05), (-0.8, 0.0)]],
    _heart(),
    [*([(0.92 * x, -0.88 * y - 0.2) for x, y in part] for part in _heart()), _STEM],
)
