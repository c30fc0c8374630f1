"""`open_run`: the checks, locks and workers that surround a run."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path

from hearts_baselines.config import Config, OnUpdate
from hearts_baselines.run import state
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.launch import other_workers
from hearts_baselines.run.methods import Train, config_class, method_name
from hearts_baselines.run.process import deferring_interrupts, tuned_for_training
from hearts_baselines.run.run import Run
from hearts_baselines.run.settings import check_new_run, with_defaults
from hearts_baselines.run.workers import WorkerLost, Workers, check_devices, is_first, world_size
from hearts_env.common.errors import BadType, BadValue, accepts
from hearts_env.common.files import FilePath


class Diverged(BadValue):
    """Training produced NaN or infinity."""


@contextlib.contextmanager
def open_run(
    train: Train,
    config: Config,
    out: FilePath,
    resume: bool = False,
    overwrite: bool = False,
    on_update: OnUpdate | None = None,
) -> Iterator[Run]:
    """Build a run in a folder, or restore one. No file changes before its first update.

    A run leaves these files in its folder:

    - `policy.safetensors`: The actor. Its path is a policy wherever one is named.
    - `state.safetensors`: Also the critic, optimizer, snapshots, tables, log and what is kept.
    - `checkpoints/STEPS.safetensors`: With `checkpoints=N`, the actor after that many steps.
    - `config.json`: Every setting, with each opponent's full name. `--config` repeats the run.
    - `log.csv`, `tensorboard/`: A row for each update. Each save writes `log.csv` again.
    - `curve.png`: The learning curve, drawn every ten minutes and when the run stops.

    A row of the log has `steps`, `seconds`, `cpu_seconds`, `stage`, `learning_rate`, the method's
    own figures, and the seconds of each part of the update. A row with an evaluation also has an
    edge and its 95% margin for each opponent, such as `edge_expert-v1` and `margin_expert-v1`, and
    on an endgame `nash_conv`. A column with no version, such as `edge_expert`, means `-v0`. `python
    -m hearts_baselines.curves PICTURE RUN...` draws several runs together.

    A run saves every minute, at its end, and on Ctrl-C or SIGTERM, and a kill at any point leaves
    one that resumes. With `overwrite`, the earlier run stays whole until the new one first saves.
    On a CPU, a resumed run with a budget in steps equals an unbroken one, if its opponents answer
    the same view with the same card and its network draws random numbers from PyTorch alone. A run
    resumes only as the same experiment, and is refused if one of these has changed:

    - A setting other than the budget, `device`, `precision`, `threads`, `evaluations`,
      `curve_deals` and `checkpoints`. A new budget is the run's total, and moves every schedule to
      where the longer run would have it.
    - A value in `config.json`, unless the same one is given as a setting.
    - The bytes of an opponent's checkpoint. A `Pool` of your own may still gain and lose members.
    - The code of your method, network, encoder or opponent: its classes and functions, those that
      they call by name, and the globals that they read. A number, string or tuple counts by its
      value, and any other global by the line that assigns it. Comments, layout and other installed
      packages do not count.

    A state that version 0.1.0 saved has no record of checkpoints or code, so those are checked from
    its next save on. Its log is carried on from `log.csv`, or begun again if that cannot be read.

    Args:
        train: The calling function itself. It names the method, and other workers are started on
            it. The annotation of its first parameter is its class of settings.
        config: The settings.
        out: The run's folder.
        resume: Whether to carry on the run in `out`.
        overwrite: Whether to replace the run in `out`.
        on_update: Called with the log's row after each update. `False` stops the run.

    Yields:
        The run, which has these parts.

        - `config` is the settings, with every default chosen.
        - `progress` is the share of the budget that is spent, and 1 once the run must stop.
        - `seed_update()` begins an update, and returns its `torch.Generator`.
        - `finish_update()` logs the update, and evaluates and saves when each is due.
        - `keep(name, thing)` saves a module, a tensor or a dict of them with the run, and returns
          it. On resuming it is filled in place, with each worker's own values. Call it before the
          first update, and change the thing before `finish_update()`. Anything else that a loop
          carries between updates is lost on resuming.
        - `model` is an `ActorCritic`.
        - `tables.decisions()` is the decision that is due at each table: its `observation`,
          `action_mask` and `seat`. `tables.play(cards, memory, out=...)` answers them, and returns
          the (tables, 4) rewards and the (tables,) ends of episodes. `tables.decay` is a move's λ.
        - `rollout.store(move, decisions, cards, chances, values)` records a move, beside its
          `rewards`, `values`, `done` and `next_observation`, which are (horizon, tables, ...).
          `rollout.steps(returns)` turns them into `Steps`.
        - `optimizer.minimising(loss)` is a function of `(progress, *arguments)` that takes one step
          down `loss(*arguments)`. That returns the loss and a dict of figures, and the step returns
          the figures. On a GPU the loss is compiled, so give it a number that changes as a tensor.
        - `metrics.note(figures)` logs each figure's mean over the update.
        - `folder.policy` is the path of the checkpoint.

    Raises:
        FileExistsError: If `out` holds a run and neither `resume` nor `overwrite` is given, if
            another run is training there, or if the run would replace its own start or opponent.
        TypeError: If `config` is not of `train`'s class, or a kept thing cannot be saved.
        ValueError: If the network fails its trial, if a resumed run is not the same experiment or
            keeps other things than it saved, or if training reaches NaN, which is never saved.

    Examples:
        >>> import torch
        >>> from hearts_baselines import Config, open_run
        >>> def train(config: Config, out, resume=False):
        ...     with open_run(train, config, out, resume) as run:
        ...         updates = run.keep("updates", torch.tensor(0))
        ...         while run.progress < 1:
        ...             run.seed_update()
        ...             updates += 1
        ...             run.finish_update()
        ...     return int(updates)
        >>> small = {"tables": 8, "width": 16, "evaluations": 0}
        >>> train(Config(steps=256, **small), "run")
        1
        >>> train(Config(steps=768, **small), "run", resume=True)
        3
    """
    _check_arguments(train, config, on_update)
    folder = Folder(Path(out))
    with contextlib.ExitStack() as stack:
        size = _count_workers(config)
        if is_first():
            stack.enter_context(folder.locked())
        stack.enter_context(_suggesting_resume(folder))
        if config.workers > world_size():
            _check_folder(folder, resume, overwrite)  # before the wait for them to start
            check_devices(config.device, config.workers)
            job = functools.partial(train, config, out, resume=resume, overwrite=overwrite)
            stack.enter_context(other_workers(config.workers, job))
        workers = stack.enter_context(contextlib.closing(Workers(config.device)))
        workers.wait()
        _check_folder(folder, resume, overwrite)
        config = with_defaults(config, folder.state if resume else None)
        settings = {"method": method_name(train), **config.as_json(), "workers": size}
        if resume:
            state.check_resumable(folder, config, settings)
        else:
            check_new_run(config, size)
        stack.enter_context(tuned_for_training(config.threads))
        run = Run(train, config, settings, folder, workers, resume, on_update)

        def claim_folder() -> None:
            workers.wait()  # no file changes until every worker has made its checks
            if workers.is_first:
                folder.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(folder.locked())
                _check_folder(folder, resume, overwrite)  # another run may have made it meanwhile
            stack.enter_context(contextlib.closing(run))

        run.prepare(claim_folder, stack.enter_context(deferring_interrupts()))
        try:
            yield run
            run.start()  # if its budget was already spent
        except FloatingPointError as error:
            whose = "" if run.owns_folder else "still the earlier run's, "
            raise Diverged(
                f"Training stopped after {run.spent.steps:,} steps: {error}. The last good "
                f"checkpoint is {whose}{folder.policy}. Try a lower learning_rate."
            ) from None


def _check_arguments(train: Train, config: object, on_update: object) -> None:
    if not isinstance(config, expected := config_class(train) or Config):
        raise BadType(f"This trainer needs a {expected.__name__}, not a {type(config).__name__}.")
    if on_update is not None and not (callable(on_update) and accepts(on_update, 1)):
        raise BadType(f"on_update must be a function of the log's row, not {on_update!r:.60}.")


def _count_workers(config: Config) -> int:
    if world_size() > 1 and config.workers not in (1, world_size()):
        raise BadValue(f"torchrun has started {world_size()} workers, not {config.workers}.")
    return max(config.workers, world_size())


@contextlib.contextmanager
def _suggesting_resume(folder: Folder) -> Iterator[None]:
    try:
        yield
    except WorkerLost as error:
        if not folder.state.exists():
            raise
        raise WorkerLost(f"{error} Carry on from the last save with --resume.") from None


def _check_folder(folder: Folder, resume: bool, overwrite: bool) -> None:
    if resume and overwrite:
        raise BadValue("Give --resume or --overwrite, not both.")
    if not (resume or overwrite) and folder.holds_run():
        raise FileExistsError(
            f"{folder.path} already holds a run. Continue it with --resume, replace it with "
            "--overwrite, or choose another --out."
        )
