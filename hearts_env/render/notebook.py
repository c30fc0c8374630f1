"""A game or a view as cards in HTML, which is what a notebook shows.

Every style is inline, because notebooks drop style sheets from output that they do not trust.
"""

from collections.abc import Iterable, Mapping, Sequence

from hearts_env.engine.cards import CARDS, HAND_SIZE, SEATS
from hearts_env.game.cards import RANK_LETTERS, SEAT_NAMES, SUIT_SYMBOLS, Card
from hearts_env.game.game import Game
from hearts_env.game.view import View
from hearts_env.render.style import BLACK, GOLD, PAPER, SHADED_PAPER, SUIT_COLOURS, in_fan_order
from hearts_env.render.text import describe_stage, heading

_FELT = (
    f"display:inline-block;padding:10px 14px;border-radius:10px;background:#14603f;color:{PAPER};"
    "font:14px/1.25 sans-serif;text-align:left"
)
_ROW = "display:flex;align-items:center;gap:8px;margin-top:6px;min-height:44px"
_LABEL = "flex:none;width:124px;padding:3px 8px;border-radius:6px"
_CARDS = "display:flex;flex-wrap:wrap;gap:3px"
_CARD = (
    "display:block;width:30px;height:44px;border-radius:4px;text-align:center;"
    "font:bold 16px/21px sans-serif"
)
_BACK = f'<span style="{_CARD};background:#2c4a86;box-shadow:inset 0 0 0 2px #c9d3e8"></span>'
_AS_TEXT = "\ufe0e"  # keeps a suit's sign from being drawn as an emoji


def game_as_html(game: Game) -> str:
    """All four hands, face up."""
    views = {seat: game.view(seat) for seat in range(SEATS)}
    return _table(heading(game, views[0]), views, game.turn, game.scores)


def view_as_html(view: View) -> str:
    """The seat's own hand, and the backs of the others."""
    stage = "The hand is over" if len(view.plays) == CARDS else describe_stage(view)
    return _table(stage, {view.seat: view}, view.seat if view.legal else None, view.scores)


def _table(stage: str, face_up: Mapping[int, View], turn: int | None, totals: Sequence[int]) -> str:
    public, rows = next(iter(face_up.values())), []  # any seat's view has the plays and the points
    for seat, name in enumerate(SEAT_NAMES):
        standing = f"taken {public.points[seat]}" + f", total {totals[seat]}" * any(totals)
        if view := face_up.get(seat):
            shaded = {*view.hand} - {*view.legal} if view.legal else ()
            cards = [_face(card, card in shaded) for card in in_fan_order(view.hand)]
        else:
            cards = [_BACK] * (HAND_SIZE - sum(player == seat for player, _ in public.plays))
        rows.append(_row(f"<b>{name}</b><br><small>{standing}</small>", cards, seat == turn))
    for seat, view in face_up.items():
        if view.passed and (view.passing or len(face_up) == 1):
            rows.append(_row(f"{SEAT_NAMES[seat]}'s pass", map(_face, view.passed)))
        if view.received and len(face_up) == 1:
            rows.append(_row("Received", map(_face, view.received)))
    if plays := public.trick or public.plays[-SEATS:]:
        cards = [_captioned(_face(card), SEAT_NAMES[seat]) for seat, card in plays]
        rows.append(_row("This trick" if public.trick else "Last trick", cards))
    return f'<div style="{_FELT}"><b>{stage}</b>{"".join(rows)}</div>'


def _row(label: str, cards: Iterable[str], to_move: bool = False) -> str:
    lit = f";background:{GOLD};color:{BLACK}" * to_move
    return (
        f'<div style="{_ROW}"><div style="{_LABEL}{lit}">{label}</div>'
        f'<div style="{_CARDS}">{"".join(cards)}</div></div>'
    )


def _face(card: Card, shaded: bool = False) -> str:
    colours = f"background:{SHADED_PAPER if shaded else PAPER};color:{SUIT_COLOURS[card.suit]}"
    face = f"{RANK_LETTERS[card.rank].replace('T', '10')}<br>{SUIT_SYMBOLS[card.suit]}{_AS_TEXT}"
    return f'<span title="{card}" style="{_CARD};{colours}">{face}</span>'


def _captioned(face: str, caption: str) -> str:
    return f'<div style="width:44px">{face}<small>{caption}</small></div>'
