"""A game as a picture of the table, with all four hands face up."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import missing_extra
from hearts_env.engine.cards import SEATS
from hearts_env.game.cards import SEAT_NAMES, Card
from hearts_env.game.game import Game
from hearts_env.game.view import View
from hearts_env.render.style import BLACK, GOLD, PAPER, SHADED_PAPER, in_fan_order
from hearts_env.render.text import heading

try:
    from PIL import Image, ImageDraw
except ModuleNotFoundError as error:
    raise missing_extra("render_mode='rgb_array'", "viz") from error

from hearts_env.render import faces
from hearts_env.render.faces import CARD_HEIGHT, SMOOTHING

WIDTH, HEIGHT = 960, 640  # multiples of 16, as video codecs prefer
LIT_FELT, DARK_FELT, PLATE = (36, 128, 84), (12, 66, 46), "#0a3324"
PLATE_SIZE = (228, 32)
FAN_STEP = 30  # how much of a covered card shows
SIDE_ROW = 7  # East and West hold their cards in rows of this many

Point = tuple[int, int]

# Centres, by seat.
PLATES = ((480, 30), (816, 222), (480, 610), (144, 222))
HANDS = ((480, 99), (816, 291), (480, 541), (144, 291))
PLAYED = ((480, 268), (556, 320), (480, 372), (404, 320))
PICKED = ((480, 218), (600, 320), (480, 422), (360, 320))


def render_picture(game: Game) -> NDArray[np.uint8]:
    """(640, 960, 3). The seat to move has a gold plate, and its illegal cards are shaded."""
    views = [game.view(seat) for seat in range(SEATS)]
    picture = _felt().copy()
    for view in views:
        _draw_plate(picture, view, game)
        _draw_hand(picture, view)
        if view.passing:
            _draw_fan(picture, [faces.card_face(card) for card in view.passed], PICKED[view.seat])
    _draw_trick(picture, game.view())
    ImageDraw.Draw(picture).text((20, 30), heading(game, views[0]), PAPER, faces.font(17), "lm")
    return np.array(picture)


@functools.cache
def _felt() -> Image.Image:
    down, across = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]  # type: ignore[misc]
    shade = ((across**2 + down**2) / 2)[..., None] ** 0.8
    pixels = (1 - shade) * LIT_FELT + shade * DARK_FELT
    return Image.fromarray(pixels.astype(np.uint8))


@functools.cache
def _blank_plate(colour: str) -> Image.Image:
    plate = Image.new("RGBA", (PLATE_SIZE[0] * SMOOTHING, PLATE_SIZE[1] * SMOOTHING))
    corners = (0, 0, plate.width - 1, plate.height - 1)
    ImageDraw.Draw(plate).rounded_rectangle(corners, plate.height // 2 - 1, colour)
    return plate.reduce(SMOOTHING)


def _draw_plate(picture: Image.Image, view: View, game: Game) -> None:
    colour, ink = (GOLD, BLACK) if view.seat == game.turn else (PLATE, PAPER)
    plate = _blank_plate(colour).copy()
    draw, middle = ImageDraw.Draw(plate), plate.height // 2
    standing = f"taken {view.points[view.seat]}    total {game.scores[view.seat]}"
    draw.text((16, middle), SEAT_NAMES[view.seat], ink, faces.font(18), "lm")
    draw.text((plate.width - 16, middle), standing, ink, faces.font(15), "rm")
    _place(picture, plate, PLATES[view.seat])


def _draw_hand(picture: Image.Image, view: View) -> None:
    def paper(card: Card) -> str:
        return SHADED_PAPER if view.legal and card not in view.legal else PAPER

    images = [faces.card_face(card, paper(card)) for card in in_fan_order(view.hand)]
    x, y = HANDS[view.seat]
    if x == WIDTH // 2:
        _draw_fan(picture, images, (x, y))
    else:
        _draw_fan(picture, images[:SIDE_ROW], (x, y))
        _draw_fan(picture, images[SIDE_ROW:], (x, y + CARD_HEIGHT + 6))


def _draw_trick(picture: Image.Image, mover: View) -> None:
    """A finished trick stays until the next is led, with a ring round the card that took it."""
    for seat, card in mover.trick or mover.plays[-SEATS:]:
        _place(picture, faces.card_face(card, ringed=seat == mover.seat), PLAYED[seat])


def _draw_fan(picture: Image.Image, images: Sequence[Image.Image], centre: Point) -> None:
    first = centre[0] - FAN_STEP * (len(images) - 1) // 2
    for place, face in enumerate(images):
        _place(picture, face, (first + FAN_STEP * place, centre[1]))


def _place(picture: Image.Image, piece: Image.Image, centre: Point) -> None:
    picture.paste(piece, (centre[0] - piece.width // 2, centre[1] - piece.height // 2), piece)
