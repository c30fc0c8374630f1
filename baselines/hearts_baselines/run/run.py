"""What a training loop is handed, with the logging and saving between its updates."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from hearts_baselines.config import Config, OnUpdate
from hearts_baselines.curves import draw_run
from hearts_baselines.run import sources, state
from hearts_baselines.run.budget import Spent, Stopwatch
from hearts_baselines.run.compiling import Compiler
from hearts_baselines.run.evaluator import Evaluator
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.kept import Kept
from hearts_baselines.run.logfile import Row
from hearts_baselines.run.memory import new_memory
from hearts_baselines.run.methods import Train
from hearts_baselines.run.metrics import Metrics
from hearts_baselines.run.opponents import Opponents
from hearts_baselines.run.optimizer import Optimizer
from hearts_baselines.run.process import seed_pytorch
from hearts_baselines.run.rollouts import Rollout
from hearts_baselines.run.start import copy_first_weights, start_files
from hearts_baselines.run.tables import TrainingTables, trial_decisions
from hearts_baselines.run.trial import checked_model
from hearts_baselines.run.workers import Workers
from hearts_env import IllegalAction, make_encoder
from hearts_env.common.errors import BadValue
from hearts_env.common.files import write_atomically
from hearts_env.common.notices import notice
from hearts_env.networks.actors import is_built_in, make_network, shape_for
from hearts_env.networks.checkpoints import TrainingSetup
from hearts_env.policies.pytorch import NetworkPolicy

SAVE_SECONDS = 60
DRAW_SECONDS = 600  # drawing the curve takes far longer than saving

Thing = TypeVar("Thing")


class Run:
    """Every random draw follows from the seed and the update's number, so none is saved."""

    def __init__(
        self,
        train: Train,
        config: Config,
        settings: dict[str, Any],
        folder: Folder,
        workers: Workers,
        resume: bool,
        on_update: OnUpdate | None,
    ) -> None:
        self.config: Any = config  # of the trainer's own class
        self.folder = folder
        self.owns_folder = resume  # a new run owns it from its first save
        self.spent = Spent()
        self.metrics = Metrics(folder)
        self._settings = settings
        self._workers = workers
        self._on_update = on_update if workers.is_first else None
        self._kept = Kept(workers, folder.state if resume else None)
        self._has_started = self._has_stopped = False
        self._watch = Stopwatch(on_gpu=workers.device.type == "cuda")
        self._compiler = Compiler(workers.device, self._watch, capture=is_built_in(config.network))

        with workers.first_then_others():
            self._build(resume)
            if workers.is_first:
                self._check_sources(train, resume)
        workers.broadcast(self.model.state_dict().values())
        self._kept.add("seat states", dict(enumerate(self.tables.memory)))
        if resume:
            self._restore()  # side by side, since a round against a slow opponent takes long
        with workers.first_then_others():
            if not resume:
                self._opponents.add_snapshot()
                self._try_stages()
                self._deal()
            if config.evaluations:
                self._evaluator.warm_up()

    def _build(self, resume: bool) -> None:
        config, workers = self.config, self._workers
        encoder = make_encoder(config.encoder)
        shape = shape_for(config.network, config.width, config.depth, encoder)
        trial = trial_decisions(config, encoder, workers.device)
        seed_pytorch(self._seed("weights"), workers.device)
        actor = make_network(config.network, encoder.space, config.width, config.depth)
        self.model = checked_model(actor, config, workers.device, trial)
        self.model.compile_acting(self._compiler)
        self.optimizer = Optimizer(self.model, config, workers, self._watch, self._compiler)
        with_hands = hasattr(actor, "auxiliary_loss")
        example = trial if with_hands else trial._replace(hands=trial.hands[:, :0])
        self.rollout = Rollout(config, example)
        memory = new_memory(actor, config.tables, workers.device)
        self.tables = TrainingTables(
            config.tables, config, encoder, self._watch, workers.device, with_hands, memory
        )
        setup = TrainingSetup(encoder, config.rules, config.longest_episode, config.all_rules[1:])
        self._policy = NetworkPolicy(actor, shape, setup)
        self._opponents = Opponents(config, self._policy)
        # Each seed has its own deals, or else a band over seeds would hide their shared luck.
        self._evaluator = Evaluator(self._policy, config, workers, self._watch, self._seed("curve"))
        if not resume:
            copy_first_weights(self.model, shape, config)

    def _try_stages(self) -> None:
        """On a GPU, refuse an opponent that needs Python, and compile the others' kernels, now."""
        for stage in range(len(self.config.stages) if self.config.device != "cpu" else 0):
            self.tables.deal(self._opponents.seats(stage), seed=0)
            cards = self.tables.decisions().action_mask.byte().argmax(1)
            self.tables.play(cards, self.tables.memory)

    def _check_sources(self, train: Train, resume: bool) -> None:
        players = self._opponents.players()
        start = [] if resume else start_files(self.config.start_from)
        sources.check_not_replaced(self.folder, start, players.values())
        self._sources = sources.fingerprints(train, self.config, self._policy, players)
        if resume:
            saved = state.check_sources(self.folder.state, self._sources)
            if sources.START in saved:  # the run no longer needs it, but `hearts exploit` does
                self._sources[sources.START] = saved[sources.START]
        elif start:
            self._sources |= sources.start_fingerprint(start[0])

    @property
    def progress(self) -> float:
        """The share of the budget that has been spent, or 1 if `on_update` has stopped the run."""
        return 1 if self._has_stopped else self.spent.share_of(self.config)

    def keep(self, name: str, thing: Thing) -> Thing:
        """Save a module, a tensor or a dict of them with the run, and fill it when that resumes."""
        if self._has_started:
            raise BadValue(f"Call run.keep({name!r}, ...) before the first update.")
        self._kept.add(name, thing)
        return thing

    def prepare(self, claim_folder: Callable[[], None], interrupted: threading.Event) -> None:
        self._claim_folder, self._interrupted = claim_folder, interrupted

    def start(self) -> None:
        """Take the folder. That waits for the first update, as what is kept may yet be refused."""
        if self._has_started:
            return
        self._has_started = True
        self._kept.check_nothing_is_dropped()
        self._claim_folder()
        self._saved_at = self._drawn_at = self.spent.seconds
        if self.owns_folder and self._workers.is_first:
            self.metrics.carry_on_from(self.spent.steps)
            # The budget may be new. After a kill, the old config.json would look like an edit.
            self.folder.config.unlink(missing_ok=True)
            for file in self.folder.checkpoints(after=self.spent.steps):  # a kill may leave one
                file.unlink()
        # Save at once, unless that would replace an earlier run with an untrained network.
        if self._workers.gather(self.owns_folder or not self.folder.holds_run())[0]:
            self._save()
        self._watch.read()  # setting up is not counted

    def close(self) -> None:
        self.metrics.close()
        self._evaluator.close()
        self._compiler.close()

    def seed_update(self) -> torch.Generator:
        """The next update's random numbers. PyTorch's global ones are seeded too, for dropout."""
        self.start()
        update = f"worker {self._workers.rank} update {self.spent.updates}"
        seed_pytorch(self._seed(f"{update} network"), self._workers.device)
        self._watch.charge("chores")
        return torch.Generator(self._workers.device).manual_seed(self._seed(update))

    def finish_update(self) -> None:
        """Check, count and log the update. Deal afresh, evaluate and save when each is due.

        Nothing else in an update waits for the device.
        """
        self.start()
        self.optimizer.check()
        self.tables.check()
        began, stage = self.progress, self._stage()
        seconds, cpu_seconds = self._watch.read()
        self.spent.stages = max(self.spent.stages, stage + 1)
        interrupted = self._count(sum(seconds.values()), cpu_seconds)
        # Batch norm's buffers follow each worker's own tables.
        self._workers.broadcast(self.model.buffers())
        if self.spent.updates % self.config.round_length == 0:
            self._check_network()
            self._start_round()
        elif self._stage() != stage:
            self._deal()
        row = self._log(self.metrics.take_means() | seconds | {"stage": stage + 1}, began)
        if self._passed_a_mark(self.config.checkpoints, began):
            self._leave_checkpoint()
        self._tell_callback(row, interrupted)
        if interrupted:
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
        # Unlike machines round differently.
        self._workers.broadcast(self.model.state_dict().values())
        self._opponents.add_snapshot()
        self._deal()

    def _deal(self, played: Iterable[Tensor] = ()) -> None:
        stage = self._stage()
        purpose = f"worker {self._workers.rank} round {self._round()}" + "+" * stage
        self.tables.deal(self._opponents.seats(stage), self._seed(purpose), played)

    def _check_network(self) -> None:
        """Raise if the last gradient step broke it, before it is copied, measured or saved."""
        scores, values, _ = self.model.assess(self.tables.decisions())
        if not (scores.sum() + values.sum()).isfinite():
            raise FloatingPointError("the network's outputs are no longer finite")

    def _passed_a_mark(self, marks: int, began: float) -> bool:
        """Whether this update reached one of that many points, evenly spaced up to the end."""
        return int(self.progress * marks) > int(began * marks)

    def _log(self, row: Row, began: float) -> Row:
        """Returns the row, with any edges that have come in meanwhile."""
        spent, progress, points = self.spent, self.progress, self.config.evaluations
        row |= {"steps": spent.steps, "seconds": spent.seconds, "cpu_seconds": spent.cpu_seconds}
        row["learning_rate"] = self.optimizer.learning_rate(began)
        if points and (spent.updates == 1 or self._passed_a_mark(points, began)):
            self._check_network()
            self._evaluator.begin(row, is_last=progress == 1)
        if self._workers.is_first:
            self.metrics.record(row, progress)
        return row | self._collect_edges(wait=progress == 1)

    def _collect_edges(self, wait: bool) -> Row:
        """Log the evaluations that have finished, and return the newest."""
        edges: Row = {}
        for row, edges in self._evaluator.finished(wait):
            if self._workers.is_first:
                self.metrics.add_edges(row, edges, self.progress)
        return edges

    def _leave_checkpoint(self) -> None:
        if not self.owns_folder:  # the earlier run's checkpoints go at the first save
            self._save(draw=False)
        self._check_network()
        if self._workers.is_first:
            path = self.folder.checkpoint(self.spent.steps)
            path.parent.mkdir(exist_ok=True)
            self._write_policy(path)

    def _tell_callback(self, row: Row, interrupted: bool) -> None:
        """Then save if that is due. A callback that raises stops every worker, after a save."""
        stop = True
        try:
            answer = self._on_update(row) if self._on_update else None
            stop = answer is False or answer is np.False_
        finally:
            stop = any(self._workers.gather(stop))
            if stop or interrupted or self.progress == 1:
                self._collect_edges(wait=True)  # a resumed run would not measure that point again
                self._save()
            elif self.spent.seconds - self._saved_at > SAVE_SECONDS:
                self._save(draw=self.spent.seconds - self._drawn_at > DRAW_SECONDS)
        self._has_stopped = stop

    def _tensors(self) -> dict[str, torch.Tensor]:
        parts = {
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.descent.state,
            "league": self._opponents.state,
        }
        return {f"{part}.{name}": t for part, named in parts.items() for name, t in named.items()}

    def _save(self, draw: bool = True) -> None:
        self._check_network()
        played = torch.stack(self._workers.gather(self.tables.played))
        kept = self._kept.gathered()
        if self._workers.is_first:
            settings = f"{json.dumps(self._settings, indent=2)}\n".encode()
            if self.owns_folder:
                self._write_network(self.folder, kept, played)
                write_atomically(self.folder.config, settings)
            else:
                with self.folder.replacing() as folder:
                    write_atomically(folder.config, settings)
                    self._write_network(folder, kept, played)
            self.metrics.write()
            if draw and self.config.evaluations and self.spent.updates:
                draw_run(self.folder.curve, self.metrics.rows)
                self._drawn_at = self.spent.seconds
        self.owns_folder = True
        self._saved_at = self.spent.seconds
        self._workers.wait()  # no worker may go on to read the files before they are written

    def _write_policy(self, path: Path) -> None:
        # No timings here, so that equal runs give equal files.
        self._policy.save(path, self._settings | {"steps_taken": self.spent.steps})

    def _write_network(self, folder: Folder, kept: dict[str, Tensor], played: Tensor) -> None:
        self._write_policy(folder.policy)
        state.write_state(
            folder.state,
            self._settings,
            self.spent,
            self._sources,
            self.metrics.rows,
            self._tensors() | kept,
            played,
        )

    def _restore(self) -> None:
        self.spent = state.read_spent(self.folder.state)
        for _ in range(min(self._round() + 1, self.config.snapshots)):
            self._opponents.add_snapshot()
        size, tables = self._workers.size, self.config.tables
        played = state.restore(self.folder.state, self._tensors(), size, tables)
        self._try_stages()
        try:
            with self._opponents.replaying():
                self._deal(played[self._workers.rank])
        except IllegalAction:
            notice("The opponents do not repeat their play, so the run resumes at fresh tables.")
            self._deal()
