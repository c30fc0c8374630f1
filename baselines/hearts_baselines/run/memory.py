"""Running a network with memory through consecutive moves, with a state for each seat."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor, nn

from hearts_baselines.run.tables import Memory, ModelInputs
from hearts_env.engine.cards import SEATS
from hearts_env.networks.states import State, initial_state, is_recurrent

Output = TypeVar("Output")


def first_state(actor: nn.Module, n: int, device: torch.device) -> State:
    """For `n` seats. It has no parts if the network has no memory."""
    parts = initial_state(actor, n) if is_recurrent(actor) else ()
    return tuple(part.to(device) for part in parts)


def new_memory(actor: nn.Module, tables: int, device: torch.device) -> Memory:
    """Room for every seat's state. An episode's first move fills it."""
    parts = first_state(actor, 1, device)
    return tuple(part.new_zeros((tables, SEATS, *part.shape[1:])) for part in parts)


def unroll(
    actor: nn.Module,
    decisions: ModelInputs,
    step: Callable[..., tuple[Output, State]],
    *inputs: Tensor,
) -> tuple[list[Output], Memory]:
    """Call `step(state, *inputs)` on each move's rows, with the states of the seats that move.

    Returns each move's output, and the memory after the last. A gradient goes back through a
    seat's own decisions only, as far as the first move or the start of its episode. As in play, a
    forced card leaves the state as it was.
    """
    memory, device = decisions.memory, decisions.seat.device
    tables = len(memory[0])
    fresh = first_state(actor, 1, device)
    places = decisions.seat.view(-1, tables) + SEATS * torch.arange(tables, device=device)
    begins = decisions.begins_episode.view(-1, tables, 1).expand(-1, -1, SEATS).flatten(1)
    has_choice = (decisions.action_mask.sum(1) > 1).view(-1, tables)
    states, outputs = [part.flatten(0, 1) for part in memory], []
    for move, rows in enumerate(zip(*(each.split(tables) for each in inputs), strict=True)):
        states = [_where(begins[move], *parts) for parts in zip(fresh, states, strict=True)]
        before = tuple(part.index_select(0, places[move]) for part in states)
        output, after = step(before, *rows)
        for part, old, new in zip(states, before, after, strict=True):
            part.index_copy_(0, places[move], _where(has_choice[move], new.to(old.dtype), old))
        outputs.append(output)
    return outputs, tuple(part.unflatten(0, (tables, SEATS)) for part in states)


def _where(rows: Tensor, chosen: Tensor, others: Tensor) -> Tensor:
    return torch.where(rows.view(-1, *[1] * (others.ndim - 1)), chosen, others)
