"""Trying a network on one batch, so that a faulty one fails before a run has written anything."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from operator import itemgetter

import torch
from torch import Tensor, nn

from hearts_baselines.config import Config
from hearts_baselines.run.critic import Critic
from hearts_baselines.run.logfile import COLUMNS, EVALUATION, NASH_CONV
from hearts_baselines.run.memory import first_state
from hearts_baselines.run.model import ActorCritic, auxiliary_losses, inputs_of, run_actor
from hearts_baselines.run.process import seed_pytorch
from hearts_baselines.run.tables import ModelInputs
from hearts_baselines.run.workers import has_fast_bf16
from hearts_env.common.errors import BadType, BadValue, Refusal
from hearts_env.networks.states import is_recurrent

ROUNDING = 0.005  # as a share of the largest score; above what a GPU's shortcuts do
JITTER = 1e-4  # likewise; above what a GPU's order of adding does to the same sum
NUDGE = 0.05


def checked_model(
    actor: nn.Module, config: Config, device: torch.device, decisions: ModelInputs
) -> ActorCritic:
    """`actor` with a new critic. Its weights and buffers are left as they were."""
    model = ActorCritic(actor, device, bf16=False)
    with torch.no_grad():
        _scores(model, decisions)  # lazy layers make their weights now
    _check_no_hidden_state(model, decisions)
    shared = _check_play_and_learning(model, decisions)
    _check_rows_independent(model, decisions)
    if config.precision == "bf16" or (config.precision == "auto" and has_fast_bf16(device)):
        model.bf16 = True
        try:
            _check_play_and_learning(model, decisions)
        except ValueError as error:
            if config.precision == "bf16":
                raise BadValue(f"{error} It does work with precision=fp32.") from error
            model.bf16 = False
    model.critic = Critic(decisions.seat_features.shape[-1], shared, config.width).to(device)
    if hasattr(actor, "for_acting") and not is_recurrent(actor):
        expected = "a function that gives forward's scores and the shared layer's output"
        with _expecting(f"{type(actor).__name__}.for_acting", expected):
            fast, plain = model.for_acting()(decisions), model.assess(decisions)
            torch.testing.assert_close(fast, plain, atol=1e-3, rtol=1e-3)
    return model


def _check_play_and_learning(model: ActorCritic, decisions: ModelInputs) -> int:
    """Play and learn once. Returns how many numbers the actor shares with the critic."""
    actor, name = model.actor, type(model.actor).__name__
    with torch.no_grad():
        rng_state = _random_state(model.device)
        played, shared = _scores(model, decisions)
    if rng_state != (rng_state := _random_state(model.device)):
        warnings.warn(f"{name} is random even in evaluation mode, so runs are noisy.", stacklevel=1)
    if not all(isinstance(entry, Tensor) for entry in actor.state_dict().values()):
        raise BadType(f"{name} cannot be saved: its state_dict() must hold tensors only.")
    if broken := [key for key, tensor in actor.state_dict().items() if tensor.isnan().any()]:
        raise BadValue(f"{name}.{broken[0]} holds NaN. Expected finite weights.")

    before = {key: tensor.clone() for key, tensor in actor.state_dict().items()}
    with model.in_training_mode():
        learned, _ = _scores(model, decisions)
        loss = learned.mean() + sum(_auxiliary_losses(model, decisions).values())
    if not learned.requires_grad:
        raise BadValue(f"{name}'s scores carry no gradient. Expected some weight to train.")
    with _expecting(f"{name}'s gradient", "a loss that backward() can follow"):
        loss.backward()
    if not all(
        p.grad.to_dense().isfinite().all() for p in actor.parameters() if p.grad is not None
    ):
        raise BadValue(f"{name}'s gradient holds NaN or infinity. Expected finite numbers.")
    model.trains_differently |= (
        rng_state != _random_state(model.device)
        or not all(torch.equal(tensor, before[key]) for key, tensor in actor.state_dict().items())
        or not torch.allclose(played, learned, atol=1e-4)
    )
    actor.zero_grad()
    actor.load_state_dict(before)
    return 0 if shared is None else shared.shape[1]


@torch.no_grad()
def _check_no_hidden_state(model: ActorCritic, decisions: ModelInputs) -> None:
    """A row is another hand or seat at the next call, so no call may see an earlier one."""
    observation, mask = inputs_of(decisions)

    def scores_after(shift: int) -> Tensor:
        """The earlier batch is of the same size, since a new size may clear a state."""
        seed_pytorch(0, model.device)
        _run(model, observation.roll(shift, 0), mask.roll(shift, 0))
        seed_pytorch(0, model.device)
        return _run(model, observation.clone(), mask.clone())[0][mask]

    name = type(model.actor).__name__
    devices = [model.device] if model.device.type == "cuda" else []
    with (
        torch.random.fork_rng(devices),
        _nudged(model),
        _expecting(f"{name}.forward", "it to score one batch after another"),
    ):
        first, second = scores_after(0), scores_after(len(mask) // 2)
    if (first - second).abs().max() > JITTER * first.abs().max():
        raise BadValue(
            f"{name} scores a view differently after other views, so it keeps a hidden state "
            "between calls, or draws random numbers outside PyTorch. From one call to the next a "
            "row is another hand or another seat, whose cards that state would carry over. "
            "Expected scores that depend on forward's arguments alone. For a network with memory, "
            "define initial_state(n), and return scores, state from forward(observation, "
            "action_mask, state)."
        )


@contextlib.contextmanager
def _nudged(model: ActorCritic) -> Iterator[None]:
    """Move every weight a little, since one that begins at 0 hides whatever it multiplies."""
    before = {each: each.clone() for each in model.actor.parameters() if each.requires_grad}
    seed_pytorch(0, model.device)
    try:
        for weight in before:
            weight.add_(torch.randn_like(weight), alpha=NUDGE)
        yield
    finally:
        for weight, value in before.items():
            weight.copy_(value)


@torch.no_grad()
def _check_rows_independent(model: ActorCritic, decisions: ModelInputs) -> None:
    """A batch may hold other seats' views of the same deal, so no row may see another."""
    rows = (decisions.map(itemgetter([row])) for row in range(len(decisions.seat)))
    together = _scores(model, decisions)[0]
    alone = torch.cat([_scores(model, row)[0] for row in rows])
    repeats = torch.allclose(together, _scores(model, decisions)[0])
    if repeats and (alone - together).abs().max() > ROUNDING * together.abs().max():
        raise BadValue(
            f"{type(model.actor).__name__} scores a view differently alone and in a batch, where "
            "other rows may show hidden cards. Expected each row to be scored by itself. Does a "
            "layer lack batch_first=True?"
        )


def _run(model: ActorCritic, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | None]:
    """A network with memory is run twice, so that its scores depend on the state that it made."""
    first = first_state(model.actor, len(mask), model.device)
    scores, shared, state = run_actor(model.actor, observation, mask, first)
    if not first:
        return scores, shared
    name = type(model.actor).__name__
    for given, made in zip(first, state, strict=True):
        if not torch.can_cast(made.dtype, given.dtype):
            raise BadValue(f"{name} turned a state of {given.dtype} into one of {made.dtype}.")
        if made.isnan().any():
            raise BadValue(f"{name} returned a state that holds NaN.")
    state = tuple(made.to(given.dtype) for given, made in zip(first, state, strict=True))
    return run_actor(model.actor, observation, mask, state)[:2]


def _scores(model: ActorCritic, decisions: ModelInputs) -> tuple[Tensor, Tensor | None]:
    """The legal cards' scores, and what the actor shares with the critic."""
    observation, mask = inputs_of(decisions)
    given, legal = observation.clone(), mask.clone()
    what = f"{type(model.actor).__name__}.forward"
    parameters = "self, observation, action_mask" + ", state" * is_recurrent(model.actor)
    expected = (
        f"forward({parameters}) to turn {given.dtype} {tuple(given.shape)} and "
        f"torch.bool {tuple(mask.shape)} into float scores of shape {tuple(mask.shape)}"
    )
    with _expecting(what, expected), model.autocast():
        scores, shared = _run(model, given, legal)
    if not isinstance(scores, Tensor):
        raise BadType(f"{what} returned a {type(scores).__name__}. Expected {expected}.")
    if scores.shape != mask.shape or not scores.is_floating_point():
        found = f"{scores.dtype} of shape {tuple(scores.shape)}"
        raise BadValue(f"{what} returned {found}. Expected {expected}.")
    if not scores[mask].isfinite().all():
        raise BadValue(f"{what} scored a legal card as NaN or infinity. Expected finite scores.")
    if not (torch.equal(given, observation) and torch.equal(legal, mask)):
        raise BadValue(f"{what} changed an argument in place. Expected it to work on a copy.")
    return scores[mask].float(), shared


def _auxiliary_losses(model: ActorCritic, decisions: ModelInputs) -> dict[str, Tensor]:
    what = f"{type(model.actor).__name__}.auxiliary_loss"
    expected = "auxiliary_loss(self, batch) to return a dict from names to finite scalar tensors"
    action = decisions.action_mask.byte().argmax(1)
    with _expecting(what, expected), model.autocast():
        losses = auxiliary_losses(model.actor, *inputs_of(decisions), action, decisions.hands)
    if not isinstance(losses, Mapping):
        raise BadType(f"{what} returned a {type(losses).__name__}. Expected {expected}.")
    for name, loss in losses.items():
        if not isinstance(name, str) or name in (*COLUMNS, NASH_CONV) or EVALUATION.fullmatch(name):
            raise BadValue(f"{what} needs a name that the log does not use, not {name!r}.")
        if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.isfinite()):
            found = "NaN" if isinstance(loss, Tensor) and loss.isnan().any() else f"{loss!r:.40}"
            raise BadValue(f"{what} gave {name!r} as {found}. Expected {expected}.")
    return losses


@contextlib.contextmanager
def _expecting(what: str, expected: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {' '.join(str(error).split())}"
        raise BadValue(f"{what} failed ({reason}). Expected {expected}.") from error


def _random_state(device: torch.device) -> bytes:
    state = torch.cuda.get_rng_state(device) if device.type == "cuda" else torch.get_rng_state()
    return state.numpy().tobytes()
