"""The points of a run's learning curve, measured so that no core or GPU stands idle."""

import math
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from hearts_baselines.config import Config
from hearts_baselines.run.budget import Stopwatch
from hearts_baselines.run.evaluation import against_ladder
from hearts_baselines.run.logfile import NASH_CONV, Row
from hearts_baselines.run.workers import Workers
from hearts_env import Endgame, Policy, exploitability
from hearts_env.arena.exploitability.chances import strategies_of
from hearts_env.common.errors import BadValue
from hearts_env.common.notices import notice
from hearts_env.policies.pytorch import NetworkPolicy

BESIDE_TRAINING = ("cuda",)  # the kinds of device that leave the host free to evaluate


class Evaluator:
    """Workers on CPUs share out the deals. Beside a GPU, a thread plays a copy of the learner."""

    def __init__(
        self, learner: NetworkPolicy, config: Config, workers: Workers, watch: Stopwatch, seed: int
    ) -> None:
        self._learner, self._config, self._workers = learner, config, workers
        self._watch, self._seed = watch, seed + workers.rank
        self._endgame: Endgame | None = None  # on which this worker finds NashConv
        self._thread = ThreadPoolExecutor(1) if workers.device.type in BESIDE_TRAINING else None
        self._begun: list[tuple[Row, Future[Row]]] = []

    def warm_up(self) -> None:
        """Compile the kernels before the clock starts, and see whether NashConv can be found."""
        self._edges(self._copy(), deals=2)
        if self._config.start is not None and self._workers.is_first:
            try:
                strategies_of(self._copy(), endgame := Endgame(self._config.start))
                self._endgame = endgame
            except BadValue as error:
                notice(f"The log will have no NashConv. {error}")

    def begin(self, row: Row, is_last: bool) -> None:
        """Measure the learner as it is now, for that row of the log. Every worker must call it."""
        deals, workers = self._config.curve_deals, self._workers
        if not self._thread:
            policy = self._copy()
            shares = workers.gather(self._edges(policy, math.ceil(deals / workers.size)))
            self._watch.charge("chores")
            edges: Future[Row] = Future()
            edges.set_result(_pooled(shares) | self._nash_conv(policy))
            self._watch.charge(None)  # on three tricks, NashConv would eat a budget of minutes
            self._begun.append((row, edges))
        elif workers.is_first and (is_last or not self._begun):  # a short run has fewer points
            self._begun.append((row, self._thread.submit(self._measure, self._copy(), deals)))

    def finished(self, wait: bool) -> Iterator[tuple[Row, Row]]:
        """Each row whose edges have come in since the last call, with those edges."""
        while self._begun and (wait or self._begun[0][1].done()):
            row, edges = self._begun.pop(0)
            yield row, edges.result()

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown(wait=False, cancel_futures=True)

    def _copy(self) -> Policy:
        snapshot = self._learner.snapshot()
        snapshot.actor.cpu()
        snapshot.temperature = self._config.curve_temperature
        return snapshot.fastest()

    def _measure(self, policy: Policy, deals: int) -> Row:
        return self._edges(policy, deals) | self._nash_conv(policy)

    def _nash_conv(self, policy: Policy) -> Row:
        if self._endgame is None:
            return {}
        return {NASH_CONV: exploitability(policy, self._endgame).nash_conv}

    def _edges(self, policy: Policy, deals: int) -> Row:
        row = {}
        for name, result in against_ladder(policy, self._config, deals, self._seed).items():
            row[f"edge_{name}"] = result.edge
            row[f"margin_{name}"] = result.ci95[1] - result.edge
        return row


def _pooled(shares: list[Row]) -> Row:
    """Equal shares of independent deals: their edges add, and so do their margins' squares."""
    columns = {name: [share[name] for share in shares] for name in shares[0]}
    return {
        name: (sum(values) if name.startswith("edge") else math.hypot(*values)) / len(shares)
        for name, values in columns.items()
    }
