"""Randomness without state: every random number is a hash of where it is used.

So nothing depends on batch size, threads or the order in which tables are stepped.
"""

import hashlib
import secrets

import numpy as np

from hearts_env.common.errors import whole_number
from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import popcount, scratch
from hearts_env.engine.cards import ANY_CARD, nth_card, without_lowest

# The constants of the SplitMix64 generator.
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX, _SECOND_MIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_SQUARINGS, _SERIES_TERMS = 8, 12
_scratch_draws = scratch(np.dtype([("places", "i8", ANY_CARD + 1)]))


def checked_seed(seed: int | None) -> int:
    """A user's seed, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0)


def random_key(seed: int, purpose: str) -> int:
    """A seed's random key for one purpose. It tells nothing of another purpose's."""
    digest = hashlib.blake2b(f"{purpose} {seed}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


@helper
def fold_in(rng_key: int, index: int) -> int:
    """The `index`-th random key that follows from `rng_key`."""
    z = np.uint64(rng_key) + np.uint64(index + 1) * _STRIDE
    z = (z ^ z >> np.uint64(30)) * _FIRST_MIX
    z = (z ^ z >> np.uint64(27)) * _SECOND_MIX
    return np.int64(z ^ z >> np.uint64(31))  # type: ignore[return-value]


@helper
def pick_index(rng_key: int, n: int) -> int:
    """An even choice from `range(n)`, for small `n`."""
    return (rng_key & 0xFFFFFFFF) * n >> 32


@helper
def pick_fraction(rng_key: int) -> float:
    return (rng_key & (1 << 53) - 1) / (1 << 53)


@large_helper
def exp(power: float) -> float:
    """By plain arithmetic, since the last digit of `math.exp` varies with the machine."""
    root = 1.0
    for term in range(_SERIES_TERMS, 0, -1):
        root = 1 + root * power / (term << _SQUARINGS)
    for _ in range(_SQUARINGS):
        root *= root
    return root


@helper
def pick_card(rng_key: int, cards: int) -> int:
    return nth_card(cards, pick_index(rng_key, popcount(cards)))


@large_helper
def split(
    rng_key: int, cards: int, first: int, second: int, third: int
) -> tuple[int, int, int, int]:
    """Deal `cards` evenly at random into three piles of the given sizes, and the rest."""
    # Each card lands in a pile with a chance in proportion to the room left there.
    room_one, room_two, room_three = first, first + second, first + second + third
    in_one = in_two = in_three = 0
    waiting, draws = cards, _scratch_draws().places
    for left in range(1, popcount(cards) + 1):  # a loop of its own, which is run on vectors
        draws[left] = pick_index(fold_in(rng_key, left), left)
    for left in range(popcount(cards), 0, -1):
        card, waiting = waiting & -waiting, without_lowest(waiting)
        place = draws[left & ANY_CARD]
        one, two, three = place < room_one, place < room_two, place < room_three
        in_one, in_two, in_three = in_one | card * one, in_two | card * two, in_three | card * three
        room_one, room_two, room_three = room_one - one, room_two - two, room_three - three
    return in_one, in_two ^ in_one, in_three ^ in_two, cards ^ in_three


@helper
def pick_cards(rng_key: int, cards: int, n: int) -> int:
    return split(rng_key, cards, n, 0, 0)[0]
