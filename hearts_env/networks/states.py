"""Calling a network with memory, whose state is one tensor or a tuple of them.

Here a state is always a tuple, and its shapes are checked.
"""

from typing import Any

from hearts_env.common.errors import BadValue

State = tuple[Any, ...]  # tensors or arrays, each with a row for each seat


def is_recurrent(network: object) -> bool:
    return callable(getattr(network, "initial_state", None))


def initial_state(network: Any, n: int) -> State:
    state = _parts(given := network.initial_state(n))
    shapes = _shapes(state)
    if not shapes or not all(shape and shape[0] == n and all(shape[1:]) for shape in shapes):
        raise BadValue(
            f"{type(network).__name__}.initial_state({n}) must return a tensor of shape "
            f"({n}, ...) or a tuple of them, not {_describe(given)}."
        )
    return state


def step(network: Any, observation: Any, action_mask: Any, *state: Any) -> tuple[Any, ...]:
    """The scores, and then each part of the next state."""
    like = network.initial_state(1)
    given = getattr(like, "_make", tuple)(state) if isinstance(like, tuple) else state[0]
    outputs, name = network(observation, action_mask, given), type(network).__name__
    if not (isinstance(outputs, tuple) and len(outputs) == 2):
        raise BadValue(
            f"{name} has initial_state, so its forward(observation, action_mask, state) must "
            f"return scores, state, not {_describe(outputs)}."
        )
    scores, after = outputs
    if _shapes(_parts(after)) != _shapes(state):
        raise BadValue(
            f"{name} was given a state of {_describe(given)}, and returned one of "
            f"{_describe(after)}. A state must keep the shape that initial_state gives it."
        )
    return scores, *_parts(after)


def _parts(state: Any) -> State:
    return tuple(state) if isinstance(state, tuple) else (state,)


def _shapes(state: State) -> list[tuple[int, ...]]:
    return [tuple(getattr(part, "shape", ())) for part in state]


def _describe(state: Any) -> str:
    if isinstance(state, tuple):
        return f"({', '.join(map(_describe, state))})"
    return f"shape {tuple(state.shape)}" if hasattr(state, "shape") else type(state).__name__
