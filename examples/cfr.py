"""Tabular counterfactual regret minimisation (CFR) on an endgame, measured by NashConv."""

import math
import random

from hearts_env import Endgame, Policy, exploitability

REPORTS = (1, 2, 8, 32)  # the iterations after which the average policy is measured
endgame = Endgame("two-tricks")
states = {}


class State:
    """An information state: a seat's hand and the public plays. Its lists follow `view.legal`."""

    def __init__(self, choices):
        self.regrets = [0.0] * choices
        self.totals = [0.0] * choices  # of each iteration's chances, for the average policy


def state_of(view):
    return states.setdefault((view.hand, view.plays), State(len(view.legal)))


def in_proportion(weights):
    """Chances in proportion to the positive weights, or even ones if there are none."""
    total = sum(max(weight, 0) for weight in weights)
    return [max(weight, 0) / total if total else 1 / len(weights) for weight in weights]


def tree(game):
    """A leaf is the four seats' edges. Any other node is (seat, state, children)."""
    while len(cards := game.legal_cards()) == 1:
        game.play(cards[0])
    if game.over:
        return [(sum(game.scores) - own) / 3 - own for own in game.scores]
    children = [game.copy() for _ in cards]
    for child, card in zip(children, cards, strict=True):
        child.play(card)
    return game.turn, state_of(game.view()), [tree(child) for child in children]


def walk(node, reach):
    """The expected edges at a node. `reach` is each seat's own chance of playing to it."""
    if isinstance(node, list):
        return node
    seat, state, children = node
    expected, own_edges = [0.0] * 4, []
    for chance, child in zip(state.chances, children, strict=True):
        edges = walk(child, [*reach[:seat], reach[seat] * chance, *reach[seat + 1 :]])
        expected = [so_far + chance * edge for so_far, edge in zip(expected, edges, strict=True)]
        own_edges.append(edges[seat])
    others_reach = math.prod(reach[:seat] + reach[seat + 1 :])
    for choice, edge in enumerate(own_edges):
        state.regrets[choice] += others_reach * (edge - expected[seat])
        state.totals[choice] += reach[seat] * state.chances[choice]
    return expected


class Average(Policy):
    def probabilities(self, views):
        chances = views.action_mask.astype(float)
        chances[chances > 0] = [p for view in views for p in in_proportion(state_of(view).totals)]
        return chances

    def choose(self, view):
        return random.choices(view.legal, in_proportion(state_of(view).totals))[0]


deals = [tree(game) for game in endgame.games()]
for iteration in range(1, max(REPORTS) + 1):
    for state in states.values():
        state.chances = in_proportion(state.regrets)
    for deal in deals:
        walk(deal, [1.0] * 4)
    if iteration in REPORTS:
        print(iteration, exploitability(Average(), endgame))
