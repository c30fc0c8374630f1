"""The GPU's kernels, as far as they can be proved without a GPU."""

import ctypes
import functools
import re

import llvmlite.binding as llvm
import pytest
import torch

from hearts_env import Pool
from hearts_env.compiler.decorators import KERNELS
from hearts_env.compiler.ptx import ENTRY, ptx_for, row_module
from hearts_env.envs.device import backends, simulator
from tests.envs.on_device import both, play_both, untrained
from tests.helpers import ENCODERS

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*under other rules")]

GAMES = ({}, {"rules": "omnibus", "episode": "match"})


def with_a_gpus_shifts(text):
    """A count past the width wraps round on a CPU. On a GPU it shifts every bit out."""

    def clamped(found):
        name, operation, bits, value, count = found.groups()
        new = f"%shift{found.start()}"
        emptied = (
            f"ashr i{bits} {value}, {int(bits) - 1}" if operation == "ashr" else f"or i{bits} 0, 0"
        )
        return (
            f"{new}.bits = {operation} i{bits} {value}, {count}\n"
            f"{new}.fits = icmp ult i{bits} {count}, {bits}\n"
            f"{new}.emptied = {emptied}\n"
            f"{name} = select i1 {new}.fits, i{bits} {new}.bits, i{bits} {new}.emptied"
        )

    shift = r"(%\S+) = (shl|lshr|ashr)(?: nuw| nsw| exact)* i(\d+) (\S+), (%\S+)$"
    return re.sub(shift, clamped, text, flags=re.MULTILINE)


ALIGNMENT_CHECK = """
@misaligned = global i64 0

define void @check_alignment(ptr %place, i64 %alignment) {
  %address = ptrtoint ptr %place to i64
  %excess = urem i64 %address, %alignment
  %before = load i64, ptr @misaligned
  %after = or i64 %before, %excess
  store i64 %after, ptr @misaligned
  ret void
}
"""


def with_alignment_checks(text):
    """A CPU forgives a load or a store that is not aligned as it says. A GPU faults."""
    access = r"^ +(?:%\S+ = load|store) .*, ptr (%\S+), align (2|4|8|16|32|64)\b"
    check = r"call void @check_alignment(ptr \1, i64 \2)\n\g<0>"
    text, count = re.subn(access, check, text, flags=re.MULTILINE)
    assert count
    return text + ALIGNMENT_CHECK


@functools.cache
def compiled_for_the_host(kernel):
    """The module that PTX is made from, with its direct calls and its staged rows."""
    module, name = row_module(kernel)
    module = llvm.parse_assembly(with_alignment_checks(with_a_gpus_shifts(str(module))))
    parameters = len([*module.get_function(name).arguments])
    machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * parameters)
    return prototype(engine.get_function_address(name)), engine


def run_on_the_host(kernel, rows, values):
    function, engine = compiled_for_the_host(kernel)
    spare = ctypes.c_int64()
    for row in reversed(range(rows + 2)):  # a GPU has spare threads, and keeps no order
        assert function(ctypes.addressof(spare), ctypes.addressof(spare), row, *values) == 0
    assert not ctypes.c_int64.from_address(engine.get_global_value_address("misaligned")).value


def assemble(ptx, architecture):
    from cuda.bindings import nvjitlink

    linker = nvjitlink.create(1, [f"-arch={architecture}"])
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, ptx, len(ptx), "kernel")
        nvjitlink.complete(linker)
        return nvjitlink.get_linked_cubin_size(linker)
    finally:
        nvjitlink.destroy(linker)


@functools.cache
def prove(kernel, values):
    ptx = ptx_for(kernel)
    text = ptx.decode()
    assert ".extern" not in text
    assert not re.search(r"\.callprototype|prefetch", text)
    # An operation with no stated rounding may be fused with the next, and so round otherwise.
    assert not re.search(
        r"\b(fma|mad)\.\S*f\d\d|\b(add|sub|mul)\.f\d\d|\.(approx|full|ftz)\b", text
    )
    widths = re.findall(rf"\.param \.[ub](\d+) .*{ENTRY}_param_\d+,?\n", text)
    assert len(widths) == values
    assert {*widths} <= {"8", "64"}  # each is read from the start of a slot of eight bytes
    assert min(assemble(ptx, "sm_80"), assemble(ptx, "sm_90")) > 0


class WithoutDriver(backends.Gpu):
    """Proves each kernel's PTX, and runs its source on the host from the same packed arguments."""

    def __init__(self):
        super().__init__(torch.device("cpu"))
        self.launched = set()

    def queue(self, kernel, rows, values):
        self.launched.add(kernel.kernel)
        prove(kernel, len(values))
        run_on_the_host(kernel, rows, values)

    def is_capturing(self):
        return False


@pytest.fixture
def gpu(monkeypatch):
    gpu = WithoutDriver()
    monkeypatch.setattr(backends, "backend_for", lambda device, threads: gpu)
    monkeypatch.setattr(simulator, "check_once", lambda *arguments: None)
    return gpu


def test_every_kernel_and_bot_assembles_and_plays_the_same(gpu):
    everyone = Pool({"mixed": 1, "advanced-v1": 1, "random": 0.2})
    everyone.add(untrained(temperature=0.01), 0.2, name="network")
    play_both(*both("cuda", 4, encoder="planes"), 70)
    for game in GAMES:
        play_both(*both("cuda", 64, encoder="planes", opponents=everyone, **game), 100)
    play_both(*both("cuda", 4, encoder="planes", start="two-tricks", skip_forced=True), 12)
    assert gpu.launched == {each for each in KERNELS.values() if hasattr(each, "row_function")}


@pytest.mark.parametrize("encoder", [name for name in ENCODERS if name != "planes"])
def test_each_other_encoders_step_assembles_and_plays_the_same(gpu, encoder):
    for game in GAMES:
        play_both(*both("cuda", 24, encoder=encoder, **game), 140)
