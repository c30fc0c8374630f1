"""What a training loop is handed, with the logging and saving between its updates."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from hearts_baselines.config import Config
from hearts_baselines.curves import draw_run
from hearts_baselines.run import sources, state
from hearts_baselines.run.budget import Spent, Stopwatch
from hearts_baselines.run.evaluation import against_ladder
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.launch import other_workers
from hearts_baselines.run.logfile import Row
from hearts_baselines.run.metrics import Metrics
from hearts_baselines.run.opponents import Opponents
from hearts_baselines.run.optimizer import Optimizer
from hearts_baselines.run.process import deferring_interrupts, tuned_for_training
from hearts_baselines.run.rollouts import Rollout, TrainingTables, trial_decisions
from hearts_baselines.run.settings import check_new_run, with_defaults
from hearts_baselines.run.start import copy_first_weights, start_files
from hearts_baselines.run.trial import checked_model
from hearts_baselines.run.workers import WorkerLost, Workers, check_devices, is_first, world_size
from hearts_env import IllegalAction, make_encoder
from hearts_env.common.errors import BadValue
from hearts_env.common.files import FilePath, write_atomically
from hearts_env.common.notices import notice
from hearts_env.networks.actors import make_network, shape_for
from hearts_env.networks.checkpoints import TrainingSetup
from hearts_env.policies.pytorch import NetworkPolicy

SAVE_SECONDS = 60


class Diverged(BadValue):
    """Training produced NaN or infinity."""


@contextlib.contextmanager
def open_run(
    method: str,
    train: Callable[..., Path],
    config: Config,
    out: FilePath,
    resume: bool,
    overwrite: bool,
) -> Iterator["Run"]:
    """Lock the folder, then build a run or restore one. Bad input changes no file.

    `train` is the caller itself, which any other workers are started on.
    """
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
        settings = {"method": method, **config.as_json(), "workers": size}
        if resume:
            state.check_resumable(folder, config, settings)
        else:
            check_new_run(config, size)
        stack.enter_context(tuned_for_training(config.threads))
        run = Run(config, settings, folder, workers, resume)
        workers.wait()  # no file changes until every worker has made its checks
        if workers.is_first:
            folder.path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(folder.locked())
            _check_folder(folder, resume, overwrite)  # another run may have made it meanwhile
        stack.enter_context(contextlib.closing(run.metrics))
        try:
            run.start(stack.enter_context(deferring_interrupts()))
            yield run
        except FloatingPointError as error:
            whose = "" if run.owns_folder else "still the earlier run's, "
            raise Diverged(
                f"Training stopped after {run.spent.steps:,} steps: {error}. The last good "
                f"checkpoint is {whose}{folder.policy}. Try a lower learning_rate."
            ) from None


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


class Run:
    """Every random draw follows from the seed and the update's number, so none is saved."""

    def __init__(
        self,
        config: Config,
        settings: dict[str, Any],
        folder: Folder,
        workers: Workers,
        resume: bool,
    ) -> None:
        self.config: Any = config  # of the trainer's own class
        self.folder = folder
        self.owns_folder = resume  # a new run owns it from its first save
        self.spent = Spent()
        self.metrics = Metrics(folder)
        self._settings = settings
        self._workers = workers
        self._watch = Stopwatch()

        with workers.first_then_others():
            self._build(resume)
            if workers.is_first:
                self._check_sources(resume)
        workers.broadcast(self.model.state_dict().values())
        if resume:
            self._restore()  # side by side, since a round against a slow opponent takes long
        with workers.first_then_others():
            if not resume:
                self._opponents.add_snapshot()
                self._deal()
            if config.evaluations and workers.is_first:
                self._evaluate(deals=2)  # compiles the kernels before the clock starts

    def _build(self, resume: bool) -> None:
        config, workers = self.config, self._workers
        encoder = make_encoder(config.encoder)
        shape = shape_for(config.network, config.width, config.depth, encoder)
        trial = trial_decisions(config, encoder)
        torch.manual_seed(self._seed("weights"))
        actor = make_network(config.network, encoder.space, config.width, config.depth)
        self.model = checked_model(actor, config, workers.device, trial)
        self.optimizer = Optimizer(self.model, config, workers, self._watch)
        with_hands = hasattr(actor, "auxiliary_loss")
        example = trial if with_hands else trial._replace(hands=trial.hands[:, :0])
        self.rollout = Rollout(config, example, workers.device)
        self.tables = TrainingTables(config.tables, config, encoder, self._watch, with_hands)
        setup = TrainingSetup(encoder, config.rules, config.longest_episode, config.all_rules[1:])
        self._policy = NetworkPolicy(actor, shape, setup)
        self._opponents = Opponents(config, self._policy)
        if not resume:
            copy_first_weights(self.model, shape, config)

    def _check_sources(self, resume: bool) -> None:
        players = self._opponents.players()
        start = [] if resume else start_files(self.config.start_from)
        sources.check_not_replaced(self.folder, start, players.values())
        self._sources = sources.fingerprints(self.config, self._policy, players)
        if resume:
            saved = state.check_sources(self.folder.state, self._sources)
            if sources.START in saved:  # the run no longer needs it, but `hearts exploit` does
                self._sources[sources.START] = saved[sources.START]
        elif start:
            self._sources |= sources.start_fingerprint(start[0])

    @property
    def progress(self) -> float:
        """The share of the budget that has been spent."""
        return self.spent.share_of(self.config)

    def start(self, interrupted: threading.Event) -> None:
        self._interrupted = interrupted
        self._saved_at = self.spent.seconds
        if self.owns_folder and self._workers.is_first:
            self.metrics.carry_on_from(self.spent.steps)
            # The budget may be new. After a kill, the old config.json would look like an edit.
            self.folder.config.unlink(missing_ok=True)
        # Save at once, unless that would replace an earlier run with an untrained network.
        if self._workers.gather(self.owns_folder or not self.folder.holds_run())[0]:
            self._save()
        self._watch.read()  # setting up is not counted

    def seed_update(self) -> np.random.Generator:
        """The next update's random numbers. PyTorch's are seeded too, for dropout."""
        seed = self._seed(f"worker {self._workers.rank} update {self.spent.updates}")
        torch.manual_seed(seed)
        self._watch.charge("chores")
        return np.random.default_rng(seed)

    def finish_update(self) -> None:
        """Count and log the update. Deal afresh, evaluate and save when each is due."""
        began, stage = self.progress, self._stage()
        seconds, cpu_seconds = self._watch.read()
        self.spent.stages = max(self.spent.stages, stage + 1)
        stop = self._count(sum(seconds.values()), cpu_seconds)
        self._workers.broadcast(
            self.model.buffers()
        )  # batch norm's follow each worker's own tables
        if self.spent.updates % self.config.round_length == 0:
            self._check_network()
            self._start_round()
        elif self._stage() != stage:
            self._deal()
        row = self.metrics.take_means() | seconds | {"stage": stage + 1}
        if self._workers.is_first:
            self._log(row, began)
        if stop or self.progress == 1 or self.spent.seconds - self._saved_at > SAVE_SECONDS:
            self._save()
        if stop:
            if self._workers.is_first:
                notice(f"Saved {self.folder.policy}. Carry on with --resume.")
            raise KeyboardInterrupt

    def _count(self, seconds: float, cpu_seconds: float) -> bool:
        """Charge an update to the budget, by the first worker's clock. True if asked to stop."""
        reports = self._workers.gather((seconds, cpu_seconds, self._interrupted.is_set()))
        all_seconds, all_cpu_seconds, interrupted = zip(*reports, strict=True)
        self.spent.updates += 1
        self.spent.steps += self.config.tables * self.config.horizon * self._workers.size
        self.spent.seconds += all_seconds[0]
        self.spent.cpu_seconds += sum(all_cpu_seconds)
        return any(interrupted)

    def _seed(self, purpose: str) -> int:
        digest = hashlib.blake2b(f"{purpose} {self.config.seed}".encode(), digest_size=8).digest()
        return abs(int.from_bytes(digest, "little", signed=True))

    def _round(self) -> int:
        return self.spent.updates // self.config.round_length

    def _stage(self) -> int:
        stages = len(self.config.stages)
        return min(int(self.progress * stages), stages - 1)

    def _start_round(self) -> None:
        """Fresh tables bound what a resumed run must replay, and let the snapshots change."""
        self._workers.broadcast(
            self.model.state_dict().values()
        )  # unlike machines round differently
        self._opponents.add_snapshot()
        self._deal()

    def _deal(self, played: Iterable[NDArray[np.int8]] = ()) -> None:
        stage = self._stage()
        purpose = f"worker {self._workers.rank} round {self._round()}" + "+" * stage
        self.tables.deal(self._opponents.seats(stage), self._seed(purpose), played)

    def _check_network(self) -> None:
        """Raise if the last gradient step broke it, before it is copied, measured or saved."""
        self.model.assess(self.tables.decisions())

    def _log(self, row: Row, began: float) -> None:
        spent, points = dataclasses.asdict(self.spent), self.config.evaluations
        row |= {name: spent[name] for name in ("steps", "seconds", "cpu_seconds")}
        row["learning_rate"] = self.optimizer.learning_rate(began)
        if points and (spent["updates"] == 1 or int(self.progress * points) > int(began * points)):
            self._check_network()
            row |= self._evaluate(self.config.curve_deals)
        self.metrics.record(row, self.progress)

    def _evaluate(self, deals: int) -> Row:
        row = {}
        # Each seed has its own deals, or else a band over seeds would hide their shared luck.
        results = against_ladder(self._policy.fastest(), self.config, deals, self._seed("curve"))
        for name, result in results.items():
            row[f"edge_{name}"], row[f"margin_{name}"] = result.edge, result.ci95[1] - result.edge
        return row

    def _tensors(self) -> dict[str, torch.Tensor]:
        parts = {
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.soap.state,
            "league": self._opponents.state,
        }
        return {f"{part}.{name}": t for part, named in parts.items() for name, t in named.items()}

    def _save(self) -> None:
        self._check_network()
        played = np.stack(self._workers.gather(self.tables.played))
        if self._workers.is_first:
            settings = f"{json.dumps(self._settings, indent=2)}\n".encode()
            if self.owns_folder:
                self._write_network(self.folder, played)
                write_atomically(self.folder.config, settings)
            else:
                with self.folder.replacing() as folder:
                    write_atomically(folder.config, settings)
                    self._write_network(folder, played)
            self.metrics.write()
            if self.config.evaluations and self.spent.updates:
                draw_run(self.folder.curve, self.metrics.rows)
        self.owns_folder = True
        self._saved_at = self.spent.seconds
        self._workers.wait()  # no worker may go on to read the files before they are written

    def _write_network(self, folder: Folder, played: NDArray[np.int8]) -> None:
        # No timings here, so that equal runs give equal files.
        self._policy.save(folder.policy, self._settings | {"steps_taken": self.spent.steps})
        state.write_state(
            folder.state,
            self._settings,
            self.spent,
            self._sources,
            self.metrics.rows,
            self._tensors(),
            played,
        )

    def _restore(self) -> None:
        self.spent = state.read_spent(self.folder.state)
        for _ in range(min(self._round() + 1, self.config.snapshots)):
            self._opponents.add_snapshot()
        size, tables = self._workers.size, self.config.tables
        played = state.restore(self.folder.state, self._tensors(), size, tables)
        try:
            with self._opponents.replaying():
                self._deal(played[self._workers.rank])
        except IllegalAction:
            notice("The opponents do not repeat their play, so the run resumes at fresh tables.")
            self._deal()
