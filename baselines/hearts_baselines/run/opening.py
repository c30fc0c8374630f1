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
    """Build a run in the folder `out`, or restore one. No file changes before its first update.

    `train` is the caller itself. It names the method, and any other workers are started on it.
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
