"""A linear layer for kernels.

Unlike a BLAS, it adds up each output in one fixed order, so that a row's result is the same to the
last bit in any batch and on any thread. It also costs next to nothing to call.
"""

import itertools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numpy.typing import NDArray

from hearts_env.compiler.decorators import large_helper
from hearts_env.compiler.intrinsics import intrinsic
from hearts_env.compiler.memory import aligned

# A tile of sums fills most of the CPU's vector registers. Its size has no effect on the results.
ROWS, LANES = 6, 16
PANELS = 2 if "+avx512f" in get_host_cpu_features() else 1
RELU, PLAIN = np.float32(0), np.float32(-np.inf)  # as floors under the outputs

Layer = NDArray[np.float32]  # (panels, inputs + 1, LANES): LANES outputs a panel, their biases last


def pack(weight: NDArray[Any], bias: NDArray[Any] | None = None) -> Layer:
    """From PyTorch's (outputs, inputs). Outputs of zero fill up the last panel."""
    matrix = np.column_stack([weight, np.zeros(len(weight)) if bias is None else bias])
    matrix = np.pad(matrix, ((0, -len(matrix) % LANES), (0, 0)))
    return aligned(matrix.reshape(-1, LANES, matrix.shape[1]).transpose(0, 2, 1))


@large_helper
def linear(inputs: NDArray, rows: int, layer: Layer, floor: np.float32, out: NDArray) -> None:
    """From the first rows and columns of `inputs` to those of `out`. Both are contiguous."""
    for panel in range(0, len(layer), PANELS):
        for row in range(0, rows, ROWS):
            _tile(inputs[row:rows], layer[panel:], floor, out[row:rows, LANES * panel :])


@intrinsic
def _tile(typing_context: Any, inputs: Any, layer: Any, floor: Any, out: Any) -> Any:
    """The first PANELS for the first ROWS. Where there are fewer, the last is done again."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, weights, target = (
            context.make_array(signature.args[place])(context, builder, args[place])
            for place in (0, 1, 3)
        )
        vector, index = ir.VectorType(ir.FloatType(), LANES), cgutils.intp_t
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{LANES}f32"
        )

        def last(array: Any, axis: int) -> Any:
            return builder.sub(builder.extract_value(array.shape, axis), index(1))

        def firsts(array: Any, count: int) -> list[Any]:
            end, places = last(array, 0), map(index, range(count))
            return [builder.select(builder.icmp_signed("<", at, end), at, end) for at in places]

        def entry(array: Any, row: Any, column: Any, kind: Any = vector) -> Any:
            offset = builder.mul(row, builder.extract_value(array.strides, 0))
            start = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
            return builder.gep(builder.bitcast(start, kind.as_pointer()), [column])

        def spread(number: Any) -> Any:
            alone = builder.insert_element(vector(None), number, cgutils.int32_t(0))
            return builder.shuffle_vector(alone, alone, ir.VectorType(cgutils.int32_t, LANES)(None))

        tile = list(itertools.product(firsts(source, ROWS), firsts(weights, PANELS)))
        biases = (
            builder.load(entry(weights, panel, last(weights, 1)), align=4) for _, panel in tile
        )
        sums = [cgutils.alloca_once_value(builder, bias) for bias in biases]
        with cgutils.for_range(builder, last(weights, 1)) as loop:
            for (row, panel), total in zip(tile, sums, strict=True):
                number = builder.load(entry(source, row, loop.index, vector.element))
                column = builder.load(entry(weights, panel, loop.index), align=4)
                terms = spread(number), column, builder.load(total)
                builder.store(builder.call(multiply_add, terms), total)
        floors = spread(args[2])
        for (row, panel), total in zip(tile, map(builder.load, sums), strict=True):
            raised = builder.select(builder.fcmp_ordered("<", total, floors), floors, total)
            builder.store(raised, entry(target, row, panel), align=4)
        return context.get_dummy_value()

    fits = inputs.dtype == layer.dtype == floor == out.dtype == types.float32
    return (types.none(inputs, layer, floor, out), generate) if fits else None
