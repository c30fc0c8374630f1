"""What each process runs in the torchrun test: one run straight through, and one interrupted."""

import contextlib
import signal
import sys
import time
from pathlib import Path

import torch.distributed
from safetensors.torch import save_file

from hearts_baselines import ppo
from hearts_baselines.run import state
from hearts_baselines.run.run import Run
from tests.baselines.networks import Awkward

torch.distributed.init_process_group("gloo")
out, rank = Path(sys.argv[1]), torch.distributed.get_rank()
small = {"width": 16, "tables": 16, "horizon": 8, "minibatch": 32, "evaluations": 0}
config = ppo.PPOConfig(steps=1024, network=Awkward, against="random", then=["league"], **small)
ppo.train(config, out / "unbroken")

seed_update, runs = Run.seed_update, []


def interrupt_one_worker(run):
    runs.append(run)
    if rank == 1 and len(runs) == 3:
        signal.raise_signal(signal.SIGTERM)
    return seed_update(run)


def write_state_slowly(*arguments, write=state.write_state):
    time.sleep(0.5)  # long enough for a worker that did not wait to resume from the old file
    write(*arguments)


Run.seed_update, state.write_state = interrupt_one_worker, write_state_slowly
with contextlib.suppress(KeyboardInterrupt):
    ppo.train(config, out / "resumed")
    sys.exit("The interrupt was lost.")
ppo.train(config, out / "resumed", resume=True)
weights = {name: tensor.clone() for name, tensor in runs[-1].model.state_dict().items()}
save_file(weights, out / f"worker-{rank}.safetensors")
torch.distributed.destroy_process_group()
