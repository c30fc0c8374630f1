"""A file of records as a stream of minibatches."""

import contextlib
import copy
import itertools
import math
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from typing import Any, Self

import numpy as np

from hearts_env.common.errors import BadValue, checks_keywords, one_of, unknown, whole_number
from hearts_env.common.files import FilePath
from hearts_env.common.names import find_version
from hearts_env.encoders import EncoderSpec, make_encoder
from hearts_env.engine.randomness import random_key
from hearts_env.engine.state import REWARDS
from hearts_env.game.rules import RulesSpec, make_rules
from hearts_env.records.decisions import Batch, Decisions, LinkedHands, deal_fractions
from hearts_env.records.hands import Hands, joined, regrouped, rows_of
from hearts_env.records.streaming import linked_hands, plain_hands

# Some parts of the file are held at once. Hands drawn from all of them are replayed together, and
# their decisions are shuffled.
PART_SIZE, PARTS_MIXED, REPLAYED_HANDS = 4096, 8, 1024


class Dataset:
    """The decisions in a file of records, as a stream of minibatches.

    One pass gives each card passed or played once, forced cards included. It replays and encodes
    the hands in compiled code, in memory that does not grow with the file.

    Args:
        path: Any file that `read_records` reads. Parquet is several times faster than JSON Lines.
        player: Keeps only the decisions made under this name. A bare name finds its newest version,
            for which the file is read once more.
        reward: As in the environments, paid at the end of each hand. In a match, `"win"` is paid at
            the last hand, so `returns` is 0 in the earlier ones.
        rules: Rules to replace the records' own.

    Raises:
        ValueError: The file holds no hands, is not an ordinary file, or has no such player. A bad
            hand raises when a pass reaches it.

    Examples:
        >>> from hearts_env import Dataset, evaluate
        >>> result = evaluate("beginner", "random", deals=10, record="hands.jsonl")
        >>> training, held_out = Dataset("hands.jsonl", player="beginner").split(0.2)
        >>> batch = next(iter(training.batches(64, encoder="compact")))
        >>> batch.observation.shape, batch.returns.shape
        ((64, 512), (64,))
    """

    @checks_keywords
    def __init__(
        self,
        path: FilePath,
        player: str | None = None,
        reward: str = "relative",
        *,
        rules: RulesSpec | None = None,
    ) -> None:
        if os.path.isdir(path):
            raise BadValue(f"{path} is a folder. A data set is one file of records.")
        if os.path.exists(path) and not os.path.isfile(path):
            raise BadValue(f"{path} is not an ordinary file, so it cannot be read more than once.")
        self._path = os.path.abspath(path)
        self._reward = one_of("reward", reward, REWARDS)
        self._rules = None if rules is None else make_rules(rules)
        self._splits: tuple[tuple[int, float, bool], ...] = ()  # a key, a share, and which side
        with contextlib.closing(plain_hands(self._path, self._rules)) as parts:
            if (first := next(parts, None)) is None:
                raise BadValue(f"{path} holds no hands.")
            self._player = full_name(player, itertools.chain([first], parts))

    @checks_keywords
    def split(self, held_out: float = 0.1, seed: int = 0) -> tuple[Self, Self]:
        """Set aside some of the deals. Every play of a deal is on one side, also across files.

        Args:
            held_out: About what share of the deals to set aside.
            seed: Decides which they are.

        Returns:
            Two data sets: the rest, and the deals held out.

        Raises:
            ValueError: The share is not between 0 and 1.
        """
        if not isinstance(held_out, float) or not 0 < held_out < 1:
            raise BadValue(f"held_out must be a share between 0 and 1, not {held_out!r:.40}.")
        key = random_key(whole_number("seed", seed, 0), f"split {len(self._splits)}")
        rest, held = copy.copy(self), copy.copy(self)
        rest._splits += ((key, held_out, False),)
        held._splits += ((key, held_out, True),)
        return rest, held

    @checks_keywords
    def batches(
        self, size: int, encoder: EncoderSpec = "compact", seed: int | None = 0
    ) -> "Batches":
        """Give each decision once, in minibatches.

        The shuffle holds about 32,000 hands at a time. It draws 1,024 of them, mixes their
        decisions, and then draws again. A Parquet file's row groups are read in a random order, and
        JSON Lines from the top. So shuffle the lines of a long file that is sorted by player, or
        save it as Parquet.

        To encode in several processes, import PyTorch first, and then use
        `DataLoader(dataset.batches(...), batch_size=None, num_workers=4)`. Each worker takes its
        own hands, and has a short last batch.

        Args:
            size: The number of decisions in each batch but the last.
            encoder: Anything that `make_encoder` takes.
            seed: The same seed gives the same order, and None gives the file's.

        Returns:
            An iterable of `Batch`, which makes one pass each time that it is iterated.
        """
        if data := sys.modules.get("torch.utils.data"):
            data.IterableDataset.register(Batches)  # so that a `DataLoader` takes it for a stream
        seed = None if seed is None else whole_number("seed", seed, 0)
        return Batches(self, whole_number("size", size, 1), make_encoder(encoder), seed)

    def _hands(self, shuffle: np.random.Generator | None) -> Iterator[LinkedHands]:
        """This process's share of the hands, a few at a time."""
        read = linked_hands(self._path, self._rules, self._player, shuffle)
        parts = regrouped(map(self._kept, read), PART_SIZE)
        while mixed := list(itertools.islice(parts, PARTS_MIXED if shuffle else 1)):
            sizes = [len(part.tables) for part in mixed]
            orders = map(shuffle.permutation if shuffle else np.arange, sizes)
            turns = math.ceil(sum(sizes) / REPLAYED_HANDS)
            for rows in zip(*(np.array_split(order, turns) for order in orders), strict=True):
                yield joined(map(rows_of, mixed, rows))
            mixed.clear()  # before the next are read

    def _kept(self, hands: LinkedHands) -> LinkedHands:
        worker, workers = _worker()
        kept = hands.wanted.any(axis=1) & (hands.place % workers == worker)
        for key, share, held in self._splits:
            kept &= (deal_fractions(hands.tables, key) < share) == held
        return hands if kept.all() else rows_of(hands, np.flatnonzero(kept))


class Batches:
    """One pass each time that it is iterated. A `DataLoader`'s workers each take some hands."""

    def __init__(self, dataset: Dataset, size: int, encoder: Any, seed: int | None) -> None:
        self._dataset, self._size, self._encoder, self._seed = dataset, size, encoder, seed

    def __iter__(self) -> Generator[Batch, None, None]:
        shuffle = None if self._seed is None else np.random.default_rng([self._seed, _worker()[0]])
        decisions = Decisions(self._encoder, self._dataset._reward)
        parts, room = [], self._size
        for hands in self._dataset._hands(shuffle):
            slots = decisions.replay(hands)
            if shuffle:
                shuffle.shuffle(slots)
            while len(slots):
                taken, slots = slots[:room], slots[room:]
                parts.append(decisions.batch(taken))
                if not (room := room - len(taken)):
                    yield joined(parts)
                    parts, room = [], self._size
        if parts:
            yield joined(parts)


def _worker() -> tuple[int, int]:
    """This process's number among a `DataLoader`'s workers, and how many they are."""
    data = sys.modules.get("torch.utils.data")
    info = data.get_worker_info() if data else None
    return (info.id, info.num_workers) if info else (0, 1)


def full_name(player: str | None, parts: Iterable[Hands]) -> str | None:
    """The name itself if the hands have it, or else its newest version there."""
    if player is None:
        return None
    names: set[str] = set()
    for hands in parts:
        names.update(hands.players.ravel().tolist())
        if player in names:
            return player
    if names and (player := find_version(str(player), names)) not in names:
        raise BadValue(unknown("player", player, sorted(names)))
    return player
