"""Digests of whole trajectories. `python -m tests.trust.golden` prints them all."""

import hashlib
import json
import warnings

import numpy as np

from hearts_env import Belief, Game, Tables, evaluate, hearts_v0, make_policy


def digest(arrays):
    chunks = (np.ascontiguousarray(array).tobytes() for array in arrays)
    return hashlib.sha256(b"".join(chunks)).hexdigest()[:20]


def trajectory(threads, n=2048, steps=150, watched=slice(None, None, 128), **keywords):
    tables = Tables(n, seed=2026, threads=threads, **keywords)
    step, seen = tables.reset(), []
    for moment in range(steps):
        seen += [array[watched].copy() for array in (*step, tables.state())]
        preference = (np.arange(52) * (2 * moment + 1)) % 53 + 1
        step = tables.step((step.action_mask * preference).argmax(axis=1), out=step)
    return digest(seen)


USUAL = [("standard", "hand"), ("omnibus", "hand"), ({"target": 40}, "match")]
FLAGS = ("can_lead_any_club", "can_lead_hearts_instead_of_qs", "avoid_all_tricks_bonus")
RARE = [
    ("openspiel", "hand"),
    ({"moon": "subtract", **dict.fromkeys(FLAGS, True)}, "match"),
    ({"moon": "off", "must_break_hearts": False, "no_pts_on_first_trick": False}, "hand"),
]


def bots_play(name, n, steps, games=USUAL):
    bot, cards = make_policy(name, seed=2026), []
    for rules, episode in games:
        tables = Tables(n, seed=2026, rules=rules, episode=episode)
        tables.reset()
        for _ in range(steps):
            cards.append(bot.act(tables.views()))
            tables.step(cards[-1])
    return digest(cards)


LONG_MATCH = {"target": 60, "jd_bonus": True}


def seat_features():
    tables = Tables(16, seed=2026, rules=LONG_MATCH, episode="match")
    step, seen = tables.reset(), []
    for _ in range(400):
        seen.append(tables.seat_features())
        step = tables.step(step.action_mask.argmax(axis=1))
    return digest(seen)


def samples():
    game, hands = Game(seed=2026, direction="left"), []
    while not game.over:
        sample = game.view().sample(seed=len(hands))
        hands += [sample.view(seat).hand for seat in range(4)]
        game.play(game.legal_cards()[-1])
    return digest(np.array(hand, np.int8) for hand in hands)


def belief(name="learned", worlds=1):
    game, seen = Game(seed=2026, direction="left"), []
    while not game.over:
        sample = Belief(name).sample([game.view()], worlds, seed=len(seen))[-1]
        seen += [np.array(sample.view(seat).hand, np.int8) for seat in range(4)]
        seen.append(Belief(name).chances([game.view()]))
        game.play(game.legal_cards()[-1])
    return digest(seen)


def forfeit():
    env, rewards = hearts_v0.env(episode="match", dense=True), []
    env.reset(seed=2026)
    with warnings.catch_warnings(action="ignore"):
        for move in range(110):
            mask = env.last()[0]["action_mask"]
            env.step(mask.argmax() if move < 109 else mask.argmin())
            rewards.append(list(env.rewards.values()))
    return digest([np.round(rewards, 9) + 0.0])


def arena(threads):
    result = evaluate("mixed", "random", deals=300, seed=2026, episode="match", threads=threads)
    return f"{result.edge:.12f} {result.win_rate:.12f}"


def cases(threads=1):
    small = {"n": 16, "watched": slice(None)}
    match = {"episode": "match", "rules": {"target": 30, "jd_bonus": True, "max_hands": 2}}
    return {
        "compact, relative": lambda: trajectory(threads),
        "compact, dense points, bots": lambda: trajectory(
            threads, steps=40, reward="points", dense=True, opponents="mixed", **match
        ),
        "history, win": lambda: trajectory(1, encoder="history", reward="win", **small, **match),
        "tokens, dense": lambda: trajectory(1, encoder="tokens", dense=True, **small, **match),
        "cards, match": lambda: trajectory(
            1, steps=400, encoder="cards", episode="match", rules=LONG_MATCH, **small
        ),
        "cards-v1, match": lambda: trajectory(
            1, steps=400, encoder="cards-v1", episode="match", rules=LONG_MATCH, **small
        ),
        "planes, match": lambda: trajectory(
            1, steps=400, encoder="planes", episode="match", rules=LONG_MATCH, **small
        ),
        "team, pool": lambda: trajectory(
            1, reward="team", dense=True, opponents="pool:random=1,advanced-v0=2", **small, **match
        ),
        "seat features": seat_features,
        **{
            name: lambda name=name: bots_play(f"{name}-v0", 200, 260)
            for name in ("random", "beginner", "intermediate", "advanced", "mixed")
        },
        "advanced-v1": lambda: bots_play("advanced-v1", 200, 260, USUAL + RARE),
        "search": lambda: bots_play("search-v0", 1, 64),
        "mixed, rare rules": lambda: bots_play("mixed", 200, 260, RARE),
        "skip_forced": lambda: trajectory(1, skip_forced=True, dense=True, **small),
        "samples": samples,
        "belief": belief,
        "neural belief": lambda: belief("neural"),
        "expert-v1": lambda: bots_play("expert-v1", 2, 130),
        "master": lambda: bots_play("master-v0", 1, 32),
        "neural-v1": lambda: belief("neural-v1", worlds=40),
        "master-v1": lambda: bots_play("master-v1:worlds=16", 1, 48),
        "forfeit": forfeit,
        "arena": lambda: arena(threads),
    }


if __name__ == "__main__":
    print(json.dumps({name: case() for name, case in cases().items()}, indent=2))
