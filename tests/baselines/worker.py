"""What each process runs in the torchrun test: one run straight through, and one interrupted."""

import contextlib
import signal
import sys
import time
from pathlib import Path

import torch.distributed
from safetensors.torch import save_file

from hearts_baselines import ppo, state
from hearts_baselines.run import Run

torch.distributed.init_process_group("gloo")
out, rank = Path(sys.argv[1]), torch.distributed.get_rank()
config = ppo.PPOConfig(steps=768, width=16, tables=16, horizon=8, minibatch=64, evaluations=0)
ppo.train(config, out / "unbroken")

collect, runs = Run.collect, []


def collect_and_interrupt_one_worker(run, behaviour):
    runs.append(run)
    if rank == 1 and len(runs) == 2:
        signal.raise_signal(signal.SIGTERM)
    return collect(run, behaviour)


def write_state_slowly(*arguments, write=state.write_state):
    time.sleep(0.5)  # long enough for a worker that did not wait to resume from the old file
    write(*arguments)


Run.collect, state.write_state = collect_and_interrupt_one_worker, write_state_slowly
with contextlib.suppress(KeyboardInterrupt):
    ppo.train(config, out / "resumed")
    sys.exit("The interrupt was lost.")
ppo.train(config, out / "resumed", resume=True)
save_file(runs[-1].model.state_dict(), out / f"worker-{rank}.safetensors")
torch.distributed.destroy_process_group()
