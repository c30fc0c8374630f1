"""The few machine operations that Numba does not offer by name. For compiled code only."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# Callers leave out `typing_context`, which Numba's own annotations do not allow for.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

_DEFINED_AT_ZERO = ir.Constant(ir.IntType(1), 0)
_VECTORS = ((0, 16), (16, 16), (32, 16), (48, 4))  # the first card of each, and its width


@intrinsic
def count(typing_context: Any, cards: Any) -> Any:
    """The number of cards in a bitboard."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), generate


@intrinsic
def lowest(typing_context: Any, cards: Any) -> Any:
    """The lowest card of a bitboard, or 64 if it is empty."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], _DEFINED_AT_ZERO)

    return types.int64(types.int64), generate


@intrinsic
def highest(typing_context: Any, cards: Any) -> Any:
    """The highest card of a bitboard, or -1 if it is empty."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], _DEFINED_AT_ZERO))

    return types.int64(types.int64), generate


@intrinsic
def either(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """One of two integers, without the branch that cards would so often mispredict."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


@intrinsic
def spread(typing_context: Any, cards: Any, plane: Any) -> Any:
    """Write a bitboard out as ones and zeros over a contiguous `plane` of 52."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = context.make_array(plane)(context, builder, args[1]).data
        for first, width in _VECTORS:
            vector = ir.VectorType(context.get_data_type(plane.dtype), width)
            bits = builder.trunc(builder.lshr(args[0], args[0].type(first)), ir.IntType(width))
            flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), width))
            values = builder.select(flags, vector([1] * width), vector([0] * width))
            place = builder.gep(start, [cgutils.intp_t(first)])
            builder.store(values, builder.bitcast(place, vector.as_pointer()), align=1)
        return context.get_dummy_value()

    return (types.none(types.int64, plane), generate) if plane.layout == "C" else None


@intrinsic
def overlay(typing_context: Any, row: Any, layout: Any) -> Any:
    """A contiguous `row` seen as one record of the array `layout`'s dtype."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = context.make_array(row)(context, builder, args[0]).data
        return builder.bitcast(start, context.get_value_type(layout.dtype))

    return layout.dtype(row, layout), generate


@intrinsic
def clear(typing_context: Any, record: Any) -> Any:
    """Set a record to zeros."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.memset(builder, args[0], cgutils.intp_t(record.size), 0)
        return context.get_dummy_value()

    return types.none(record), generate


def copier(size: int) -> Callable[[Any, Any], None]:
    """Make `copy(target, source)` for the first `size` bytes of two records.

    Assigning one record to another compiles to a copy byte by byte.
    """

    @intrinsic
    def copy(typing_context: Any, target: Any, source: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            cgutils.raw_memcpy(builder, args[0], args[1], cgutils.intp_t(size), 1)
            return context.get_dummy_value()

        fits = min(target.size, source.size) >= size
        return (types.none(target, source), generate) if fits else None

    return copy


def scratch(dtype: np.dtype[Any]) -> Callable[[], Any]:
    """Make `new()`, an unset record on the stack that lasts until its caller returns."""
    record = numba.from_dtype(dtype)

    @intrinsic
    def new(typing_context: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            with builder.goto_entry_block():
                memory = builder.alloca(ir.ArrayType(ir.IntType(64), -(-record.size // 8)))
            return builder.bitcast(memory, context.get_value_type(record))

        return record(), generate

    return new
