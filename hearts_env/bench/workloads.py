"""The work that `hearts bench` times, ours and the peers'.

Each function prepares a workload and returns a `Work`, which does some and says how much. Dealing
is timed everywhere and choosing a card nowhere: a loop takes the first legal card, and a batch
replays actions that were drawn beforehand.
"""

import atexit
import contextlib
import io
import itertools
import random
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import AECEnv

from hearts_env import hearts_v0
from hearts_env.arena.evaluation import evaluate
from hearts_env.arena.exploitability.exploitability import exploitability
from hearts_env.arena.generation import generate
from hearts_env.engine.cards import CARDS, HAND_SIZE, PASS_SIZE, SEATS
from hearts_env.engine.moves import NEW_EPISODE
from hearts_env.envs.simulator.simulator import Simulator
from hearts_env.envs.tables import Tables
from hearts_env.game.endgame import Endgame
from hearts_env.game.game import Game, seed_episodes
from hearts_env.game.games import Games
from hearts_env.game.view import Views
from hearts_env.networks.checkpoints import shipped_weights
from hearts_env.policies import PolicySpec, Pool, make_policy
from hearts_env.records import Dataset

Work = Callable[[], int]
TimedWork = Callable[[], tuple[int, float]]  # it also says how many of its seconds count

TABLES = 1024
WORLDS = 256  # sampled for each position
REPLAYED_STEPS = 512  # eight hands or more, so that the reset before them hardly counts
GENERATED_HANDS, DATASET_HANDS = 8192, 32_768
STEPS_A_HAND = 16  # one seat's steps, the pass included


def _random_play(
    reset: Callable[[], NDArray], step: Callable[[NDArray], NDArray], steps: int
) -> tuple[list[NDArray], int]:
    """Each step's actions, and how many decisions they hold. `reset` and `step` return masks."""
    generator = np.random.default_rng(0)
    masks = reset()
    script, decisions = [], 0
    for _ in range(steps):
        decisions += int(masks.any(axis=1).sum())  # a vector env's reset steps do not count
        script.append((generator.random(masks.shape, np.float32) * masks + masks).argmax(axis=1))
        masks = step(script[-1])
    return script, decisions


def _replay(reset: Callable[[], NDArray], step: Callable[[NDArray], NDArray], steps: int) -> Work:
    script, decisions = _random_play(reset, step, steps)

    def work() -> int:
        reset()
        for actions in script:
            step(actions)
        return decisions

    return work


def tables(
    n: int = TABLES, reuse: bool = False, steps: int = REPLAYED_STEPS, **keywords: Any
) -> Work:
    batch = Tables(n, **keywords)
    out = batch.reset() if reuse else None
    return _replay(
        lambda: batch.reset(seed=0).action_mask,
        lambda actions: batch.step(actions, out=out).action_mask,
        steps,
    )


def tensor_tables(**keywords: Any) -> Work:
    """The same work as `tables`, in tensors on the CPU."""
    import torch

    batch = Tables(TABLES, device="cpu", **keywords)
    script, _ = _random_play(
        lambda: np.asarray(batch.reset(seed=0).action_mask),
        lambda actions: np.asarray(batch.step(actions).action_mask),
        REPLAYED_STEPS,
    )
    tensors = [*map(torch.from_numpy, script)]

    def work() -> int:
        batch.reset(seed=0)
        for actions in tensors:
            batch.step(actions)
        return TABLES * REPLAYED_STEPS

    return work


def against(opponents: PolicySpec, steps: int = REPLAYED_STEPS // SEATS) -> Work:
    return tables(steps=steps, opponents=opponents)


def pool_of_levels() -> Work:
    return against(Pool({"beginner": 1, "intermediate": 1, "advanced-v0": 1}))


def checkpoints(count: int) -> Work:
    """Each is loaded by itself, so that they share no weights."""
    path = shipped_weights("expert-v0")
    pool = Pool({path: 1})
    for number in range(1, count):
        pool.add(path, name=str(number))
    return against(pool if count > 1 else path, STEPS_A_HAND)


def fill_arrays() -> Work:
    step = Tables(TABLES).reset()

    def work() -> int:
        for array in step:
            array.fill(0)
        return TABLES

    return work


def vector_env() -> Work:
    envs = gymnasium.make_vec("Hearts-v0", TABLES, opponents="advanced-v0")
    return _replay(
        lambda: envs.reset(seed=0)[0]["action_mask"],
        lambda actions: envs.step(actions)[0]["action_mask"],
        REPLAYED_STEPS // SEATS,
    )


def aec(make_env: Callable[[], AECEnv] = hearts_v0.env) -> Work:
    env = make_env()
    env.reset(seed=0)

    def work() -> int:
        env.reset()
        steps = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(int(observation["action_mask"].argmax()))
                steps += 1
        return steps

    return work


def four_bots(n: int, bot: str) -> Simulator:
    simulator = Simulator(n, dict.fromkeys(range(SEATS), make_policy(bot)), "standard", "hand")
    seed_episodes(simulator.tables, 0)
    return simulator


def native_hands(bot: str) -> Work:
    simulator = four_bots(TABLES, bot)
    deal_everywhere = np.full(TABLES, NEW_EPISODE, np.int64)

    def work() -> int:
        simulator.advance(deal_everywhere)
        return TABLES

    return work


def _fresh_games(direction: str | None = None) -> Games:
    batch = Tables(TABLES, seed=0)
    batch.reset(options={"direction": direction})
    return batch.games()


def games_step() -> Work:
    """Every hand has a pass, so that all are as long and no row sits finished."""
    start = _fresh_games("left")
    games = start

    def restart() -> NDArray:
        nonlocal games
        games = start[:]
        return games.views().action_mask

    def step(cards: NDArray) -> NDArray:
        games.play(cards)
        (views := games.views()).encode("compact")
        return views.action_mask

    return _replay(restart, step, SEATS * PASS_SIZE + CARDS)


def playouts() -> Work:
    start = _fresh_games()

    def work() -> int:
        start[:].playout("advanced-v0")
        return TABLES * CARDS

    return work


def arena() -> Work:
    def work() -> int:
        evaluate("advanced-v0", against="advanced-v0", deals=TABLES, seats=1)
        return SEATS * TABLES * CARDS

    return work


def arena_hands() -> Work:
    return lambda: evaluate("advanced", against="advanced", deals=TABLES, seats=1).hands


def _scratch_folder() -> Path:
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def generating() -> Work:
    import pyarrow  # noqa: F401  (so that the row says what is missing)

    path = _scratch_folder() / "hands.parquet"

    def work() -> int:
        generate(["advanced"], GENERATED_HANDS, path, overwrite=True)
        return GENERATED_HANDS

    return work


def dataset_pass() -> Work:
    import pyarrow  # noqa: F401

    generate(["advanced-v0"], DATASET_HANDS, path := _scratch_folder() / "hands.parquet")
    batches = Dataset(path).batches(TABLES, "planes")
    return lambda: sum(len(batch.action) for batch in batches)


def _positions() -> list[Game]:
    """From random play in hands without a pass, one in each trick."""
    generator, games = random.Random(0), []
    for trick in range(HAND_SIZE):
        games.append(game := Game(seed=trick, direction="hold"))
        for _ in range(SEATS * trick + trick % SEATS):
            game.play(generator.choice(game.legal_cards()))
    return games


def sampled_playouts() -> Work:
    views, seeds = Views.of(game.view() for game in _positions()), itertools.count()

    def work() -> int:
        games = views.sample(WORLDS, next(seeds))
        games.playout("random")
        return len(games)

    return work


def best_responses(policy: str, name: str) -> Work:
    player, endgame = make_policy(policy), Endgame(name)

    def work() -> int:
        exploitability(player, endgame)
        return endgame.deals

    return work


def training(device: str = "cpu") -> TimedWork:
    """Each call takes a default run further, and gives its steps and its seconds."""
    from hearts_baselines import ppo
    from hearts_baselines.run.budget import Spent
    from hearts_baselines.run.folder import Folder
    from hearts_baselines.run.state import read_spent

    folder = Folder(_scratch_folder())

    def work() -> tuple[int, float]:
        before = read_spent(folder.state) if folder.holds_run() else Spent()
        # One update is enough on a CPU. On a GPU it would be too brief beside its warm-up.
        steps = before.steps + 1 if device == "cpu" else None
        minutes = (before.seconds + 5) / 60
        config = ppo.PPOConfig(steps=steps, minutes=minutes, evaluations=0, device=device)
        with contextlib.redirect_stderr(io.StringIO()):  # the run's own progress
            ppo.train(config, folder.path, resume=folder.holds_run())
        after = read_spent(folder.state)
        return after.steps - before.steps, after.seconds - before.seconds

    return work


def texas_holdem() -> Work:
    from pettingzoo.classic.rlcard_envs import texas_holdem

    return aec(texas_holdem.env)


def openspiel_loop() -> Work:
    """OpenSpiel at its fastest from Python: one reused observer, and shuffles made beforehand."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game, generator = pyspiel.load_game("hearts"), random.Random(0)
    observer = make_observation(game, pyspiel.IIGObservationType(perfect_recall=True))
    deals = itertools.cycle(
        [[n % SEATS, *generator.sample(range(CARDS), CARDS)] for n in range(64)]
    )

    def work() -> int:
        state, steps = game.new_initial_state(), 0
        for chance in next(deals):
            state.apply_action(chance)
        while (player := state.current_player()) >= 0:
            observer.set_from(state, player)
            state.apply_action(state.legal_actions()[0])
            steps += 1
        return steps

    return work


def openspiel_rl_environment() -> Work:
    from open_spiel.python import rl_environment

    env = rl_environment.Environment("hearts")

    def work() -> int:
        step, steps = env.reset(), 0
        while not step.last():
            player = step.observations["current_player"]
            step = env.step(step.observations["legal_actions"][player][:1])
            steps += 1
        return steps

    return work


def openspiel_random_bots() -> Work:
    import pyspiel

    game, seeds = pyspiel.load_game("hearts"), itertools.count()
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(SEATS)]

    def work() -> int:
        pyspiel.evaluate_bots(game.new_initial_state(), bots, next(seeds))
        return 1

    return work


def openspiel_nash_conv(name: str) -> Work:
    """The deals are made beforehand, as states of OpenSpiel's native game."""
    from open_spiel.python.algorithms.exploitability import nash_conv
    from open_spiel.python.policy import UniformRandomPolicy

    from hearts_env.bench.openspiel_endgame import OpenSpielEndgame

    endgame = Endgame(name)
    game = OpenSpielEndgame(endgame)

    def work() -> int:
        nash_conv(game, UniformRandomPolicy(game))
        return endgame.deals

    return work


def openspiel_sampled_playouts() -> Work:
    """From the same positions, with the whole rollout in OpenSpiel's own native loop."""
    import pyspiel

    from hearts_env.integrations.openspiel import to_openspiel

    states, seeds = [to_openspiel(game) for game in _positions()], itertools.count()
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(SEATS)]
    sampler = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0)

    def work() -> int:
        for state in states:
            world = state.resample_from_infostate(state.current_player(), sampler)
            pyspiel.evaluate_bots(world, bots, next(seeds))
        return len(states)

    return work
