"""`hearts play` and `hearts replay`."""

import collections
import contextlib
import itertools
import threading
import webbrowser
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from hearts_env.arena.review.files import read_review
from hearts_env.cli import options
from hearts_env.cli.reading import file_argument, judging_rules_option, valid_hands
from hearts_env.common.errors import BadValue, missing_extra
from hearts_env.common.notices import notice
from hearts_env.game.game import Game
from hearts_env.game.rules import PRESETS, Rules
from hearts_env.policies import make_policy
from hearts_env.policies.names import shipped_name
from hearts_env.records.record import recording
from hearts_env.records.replaying import position
from hearts_env.web import scenes
from hearts_env.web.config import HEARTBEAT, PlayConfig
from hearts_env.web.hand_store import HandStore
from hearts_env.web.policies import SECRET, SECRET_LEVELS, OfferedPolicies
from hearts_env.web.replay import Replay

serving_options = options.stacked(
    click.option(
        "--host",
        default="127.0.0.1",
        show_default=True,
        help="The address to listen on. This computer's network address lets others in. 0.0.0.0 "
        "is every address, and links then use the first --allow-host or the computer's name.",
    ),
    click.option("--port", type=click.IntRange(0, 65535), help="[default: 8426 if it is free]"),
    click.option(
        "--allow-host",
        "aliases",
        metavar="NAME",
        multiple=True,
        help="Also answer to this name, as behind a proxy.",
    ),
    click.option("--browser/--no-browser", default=True, help="Open the page."),
)


@click.command("play")
@click.option(
    "--against",
    metavar="POLICY",
    multiple=True,
    help="Offer this policy, such as a checkpoint, and seat it by default. One fills all three "
    "seats, and several go left, across and right. Tables take turns with it, so it need not be "
    "thread-safe. If it raises or chooses an illegal card, intermediate takes its seat.",
)
@click.option(
    "--rules",
    callback=options.parse_rules,
    help=f"The first choice of rules: a preset ({', '.join(PRESETS)}) or JSON.",
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    help="Deal the same cards on every run. Whoever knows the seed can work out every hand.",
)
@options.record_option
@serving_options
def play_command(
    against: tuple[str, ...],
    rules: Rules | None,
    seed: int | None,
    record: str | None,
    browser: bool,
    **address: Any,
) -> None:
    """Play Hearts in the browser, against any policy or with friends.

    A record names a bot as in "Maple (advanced-v1)", and tells a secret level from the first hand.
    It gives a person's plain name only to a hand in which they made every move.

    Tables end with the server. It holds 64, and when it is full it clears one that has been empty
    for 30 minutes, or else refuses another.
    """
    server = _server("hearts play")
    offered = OfferedPolicies(against, seed)
    listener = server.Listener.open(**address)
    with listener.sock, recording(record) as record_hand:
        config = PlayConfig(offered, rules, seed, record_hand, heartbeat=HEARTBEAT)
        _serve(server, server.play_app(config, listener.friends_url), listener, browser)


@click.command("replay")
@file_argument
@click.option(
    "--policy",
    "policies",
    metavar="POLICY",
    multiple=True,
    help="Mark where this policy would have played otherwise, and if it has values, what each "
    "card would cost. May be repeated.",
)
@click.option(
    "--review",
    "review_file",
    type=options.FILE_TO_READ,
    help="Sort the hands by their cost in this file from hearts review --out. Its judge is used if "
    "it is a shipped one. Name your own again with --policy, since nothing in a file is imported.",
)
@judging_rules_option
@serving_options
def replay_command(
    file: Path,
    policies: tuple[str, ...],
    review_file: Path | None,
    rules: Rules | None,
    browser: bool,
    **address: Any,
) -> None:
    """Step through a file of records or OpenSpiel histories in the browser.

    Bad lines are reported in the terminal and left out.
    """
    server = _server("hearts replay")
    review = read_review(review_file) if review_file else None
    if review and shipped_name(review.judge):  # any other name would be code to run
        policies += (review.judge,)
    elif review and not policies:
        notice(f"The review's judge was {review.judge}. Name it with --policy to see its values.")
    offered = OfferedPolicies(policies, review.seed if review else 0)
    if SECRET in offered.given:
        raise BadValue("mixed is a level drawn by chance. Name one level to compare with.")
    with contextlib.closing(HandStore(valid_hands(file, rules, collections.Counter()))) as store:
        if not len(store):
            raise BadValue(f"{file} holds no valid hands.")
        app = server.replay_app(Replay(file.name, store, offered, review))
        listener = server.Listener.open(**address)
        with listener.sock:
            _serve(server, app, listener, browser)


def _server(command: str) -> ModuleType:
    try:
        import websockets  # noqa: F401  (uvicorn would miss it only when a browser connects)

        from hearts_env.web import server
    except ModuleNotFoundError as error:
        raise missing_extra(command, "play") from error
    return server


def _serve(server: ModuleType, app: Any, listener: Any, browser: bool) -> None:
    def announce() -> None:
        click.echo(listener.url)
        if listener.friends_url:
            notice(f"Anyone who can reach {listener.friends_url} can open this page.")
        notice("The table is open. Ctrl-C closes it.")
        if browser:  # a text-mode browser would not return until it quits
            threading.Thread(target=webbrowser.open, args=[listener.url], daemon=True).start()

    _warm_up()
    with contextlib.suppress(KeyboardInterrupt):
        server.Server(app, listener, announce, HEARTBEAT).run()


def _warm_up() -> None:
    """Compile now, with the notice in the terminal, rather than behind a frozen page."""
    game, bots = Game(seed=0), itertools.cycle(map(make_policy, SECRET_LEVELS))
    while not game.over:
        scenes.scene(game.view())
        game.play(next(bots).choose(game.view()))
    scenes.winners(position(game.hands[0]).view())
