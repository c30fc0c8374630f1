"""The workloads of `hearts bench --device`. Each waits for its device before it returns."""

from collections.abc import Callable

import numpy as np
import torch

from hearts_env.bench.workloads import Work, four_bots
from hearts_env.engine.moves import NEW_EPISODE
from hearts_env.envs.device.backends import backend_for
from hearts_env.envs.device.lineup import DeviceLineup
from hearts_env.envs.simulator.kernels import advance_tables
from hearts_env.envs.tables import Tables

STEPS = 64  # a hand with its pass, so that every table deals once


def _timed(queue: Callable[[], None], device: torch.device, amount: int) -> Work:
    """On a GPU, `queue` is captured in a CUDA graph, as a training loop's steps would be."""
    if device.type == "cuda":
        queue()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.device(device), torch.cuda.graph(graph, stream=torch.cuda.Stream()):
            queue()

    def work() -> int:
        if device.type == "cuda":
            graph.replay()
            torch.cuda.synchronize(device)
        else:
            queue()
        return amount

    return work


def tables(device: str, n: int, encoder: str) -> Work:
    """Replays random play into reused buffers."""
    batch = Tables(n, seed=0, device=device, encoder=encoder)
    step = batch.reset()
    memory = batch.simulator.memory()
    start, script = memory.clone(), []
    for _ in range(STEPS):
        masks = torch.as_tensor(step.action_mask)
        script.append((masks * (1 + torch.rand(masks.shape, device=masks.device))).argmax(1))
        batch.step(script[-1], out=step)

    def queue() -> None:
        memory.copy_(start)  # a reset would be made on the host
        for actions in script:
            batch.step(actions, out=step, check=False)

    replay = _timed(queue, memory.device, n * STEPS)

    def work() -> int:
        steps = replay()
        batch.check()
        return steps

    return work


def fill_arrays(device: str, n: int, encoder: str) -> Work:
    tensors = [*map(torch.as_tensor, Tables(n, device=device, encoder=encoder).reset())]

    def queue() -> None:
        for tensor in tensors * STEPS:
            tensor.zero_()

    return _timed(queue, tensors[0].device, n * STEPS)


def native_hands(device: str, n: int, bot: str) -> Work:
    backend, simulator = backend_for(device), four_bots(n, bot)
    seated = DeviceLineup(simulator.lineup, backend, simulator.views([0]))
    deal_everywhere = np.full(n, NEW_EPISODE, np.int64)
    rows = tuple(map(backend.upload, (simulator.tables, deal_everywhere, np.zeros(n, np.int64))))
    shared = seated.bots, seated.sampling_weights, backend.upload(simulator.starts)

    def queue() -> None:
        backend.launch(advance_tables, shared, rows, seated.links)

    return _timed(queue, backend.device, n)
