"""Compare the costs that a judge states with the same costs in the true deals.

    python tools/measure_judge.py beginner random expert-v1 --judge master

The player fills all four seats. Where the judge would have chosen otherwise, `expert-v1` plays the
true deal on from both choices. If the judge is fair, the two costs are equal on average.
"""

import click
import numpy as np

from hearts_env import Card, Game, Games, Policy, make_policy
from hearts_env.arena.review.judge import DEFAULT_JUDGE, Judge, choice
from hearts_env.search.outcomes import edges


def edge_after(game: Game, cards: list[Card], network: Policy) -> float:
    games = Games.of([game])
    for card in cards:
        games.play([card])
    games.playout(network)
    return float(edges(game.view(), games.scores)[0])


def costs_in_hand(player: Policy, judge: Judge, network: Policy, seed: int) -> list[float]:
    """The sums of the stated and the true costs, and the number of decisions."""
    game, stated, true, decisions = Game(seed=seed), 0.0, 0.0, 0
    while not game.over:
        played = choice(player, game)
        if len(game.legal_cards()) > 1:
            best, decisions = choice(judge.policy, game), decisions + 1
            if best != played:
                stated += judge.verdict(game, played, best).cost
                true += edge_after(game, best, network) - edge_after(game, played, network)
        for card in played:
            game.play(card)
    return [stated, true, decisions]


@click.command(context_settings={"show_default": True})
@click.argument("players", nargs=-1, required=True)
@click.option("--judge", default=DEFAULT_JUDGE)
@click.option("--hands", default=100)
@click.option("--seed", default=0)
def main(players: tuple[str, ...], judge: str, hands: int, seed: int) -> None:
    judging, network = Judge(judge, seed), make_policy("expert-v1")
    for name in players:
        player, seeds = make_policy(name, seed), range(seed * hands, (seed + 1) * hands)
        sums = np.array([costs_in_hand(player, judging, network, each) for each in seeds])
        stated, true, decisions = sums.sum(0)
        gaps = sums[:, 0] - sums[:, 1] - sums[:, 2] * (stated - true) / decisions
        margin = 1.96 * np.sqrt(hands) * gaps.std(ddof=1) / decisions
        click.echo(
            f"{name}: stated {stated / decisions:.2f}, true {true / decisions:.2f}, gap "
            f"{(stated - true) / decisions:+.2f} ± {margin:.2f} over {decisions:,.0f} decisions"
        )


if __name__ == "__main__":
    main()
