"""`hearts advise`: what a policy makes of a position that one seat has typed."""

import json
import re
from typing import Any

import click

from hearts_env.arena.review.judge import DEFAULT_JUDGE, POINTS, WIN, unit_of
from hearts_env.arena.tabular import escaped_text, new_table
from hearts_env.cli import options
from hearts_env.cli.console import results
from hearts_env.common.errors import BadValue
from hearts_env.engine.cards import PASS_SIZE, SEATS
from hearts_env.game.cards import SEAT_NAMES, Card
from hearts_env.game.game import Game
from hearts_env.game.view import View, Views
from hearts_env.policies import Policy, make_policy
from hearts_env.policies.catching_up import caught_up
from hearts_env.policies.protocol import ask_one
from hearts_env.policies.trained import rule_warnings

# A policy's optional methods, each with the name of one of its figures and their format.
_MEASURES = {"values": ("value", "{:+.2f}"), "probabilities": ("probability", "{:.1%}")}
_UNITS = {POINTS: "points this hand", WIN: "percentage points of the chance of winning the match"}


def _totals(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    try:
        return None if text is None else [int(word) for word in re.findall(r"[^\s,]+", text)]
    except ValueError:
        raise click.BadParameter("Give four whole numbers, such as 90,60,72,14.") from None


def _whole_pass(policy: Policy, game: Game, card: Card) -> list[str]:
    """The cards already picked, then `card`, then the policy's further picks."""
    picks, game = [*game.view().passed, card], game.copy()
    while len(picks) < PASS_SIZE:
        game.play(picks[-1])
        picks.append(ask_one(policy, game.view()))
    return [*map(str, picks)]


def _advice(policy: Policy, game: Game) -> dict[str, Any]:
    view = game.view()
    choice = ask_one(policy, view)
    figures = {
        name: getattr(policy, method)(Views.of([view]))[0]
        for method, (name, _) in _MEASURES.items()
        if hasattr(policy, method)
    }
    ranked = sorted(
        view.legal, key=lambda card: [*(-row[card] for row in figures.values()), card != choice]
    )
    return {
        "policy": policy.name,
        "warnings": rule_warnings([policy], view.rules),
        "view": view.to_dict(),
        "choice": str(choice),
        "pass": _whole_pass(policy, game, choice) if view.passing else None,
        "unit": unit_of(policy, view) if "value" in figures else None,
        "cards": [
            {"card": str(card), **{name: float(row[card]) for name, row in figures.items()}}
            for card in ranked
        ],
    }


def _show(advice: dict[str, Any], view: View) -> None:
    formats = {name: form for name, form in _MEASURES.values() if name in advice["cards"][0]}
    table = new_table("Card", *map(str.title, formats))
    table.add_column()
    for row in advice["cards"]:
        figures = (form.format(row[name]) for name, form in formats.items())
        table.add_row(row["card"], *figures, "chosen" if row["card"] == advice["choice"] else "")
    move = f"passes {' '.join(advice['pass'])}" if advice["pass"] else f"plays {advice['choice']}"
    if view.plays:  # whose cards they were is worked out, so a card left out would go unnoticed
        latest = view.trick or view.plays[-SEATS:]
        cards = ", ".join(f"{SEAT_NAMES[seat]} {card}" for seat, card in latest)
        results.print(f"{'This' if view.trick else 'The last'} trick: {cards}.")
    results.print(escaped_text(f"As {SEAT_NAMES[view.seat]}, {advice['policy']} {move}."))
    results.print(table)
    if "value" in formats:
        unit = _UNITS[advice["unit"]]
        results.print(f"A value is an estimate, in {unit}, against the best card's.")


@click.command("advise")
@click.option("--hand", required=True, help="The cards held now: 'QS 10h ...' or AK2.T98.7654.43.")
@click.option("--plays", help="Every card played in this hand, in order.")
@click.option("--seat", default="N", show_default=True, help="Whose hand it is: N, E, S or W.")
@click.option("--leader", help="Who led the first trick. By default it is worked out.")
@click.option(
    "--direction",
    default="hold",
    show_default=True,
    metavar="hold|left|across|right",
    help="Where the passes go.",
)
@click.option("--passed", help="The cards that the seat passed, or has picked so far.")
@click.option("--received", help="The cards that it received.")
@click.option("--scores", callback=_totals, help="The match totals so far, North's first.")
@options.rules_option
@click.option("--policy", default=DEFAULT_JUDGE, show_default=True, help="Named as in hearts eval.")
@options.seed_option
@options.json_option
def advise_command(policy: str, seed: int, as_json: bool, **position: Any) -> None:
    """Show each legal card with a policy's value or probability for it.

    The flags describe a position as `View.from_dict` does. Before the pass, give --direction and
    all 13 cards. With --scores the hand is part of a match, and master's values count its chance
    of winning that.

    --json prints policy, warnings, view, choice, pass (null once play has begun), unit ("points",
    "win" or null) and cards, a list, best first, of each legal card with its value or probability.
    """
    view = View.from_dict(position)
    if not view.legal:
        standing = view.describe().splitlines()[-1]
        raise BadValue(f"{SEAT_NAMES[view.seat]} has no card to choose. {standing}")
    player = make_policy(policy, seed)
    with caught_up(player, view.sample(0)) as game:  # only this seat's view of it is used
        advice = _advice(player, game)
    if as_json:
        click.echo(json.dumps(advice))
    else:
        _show(advice, view)
