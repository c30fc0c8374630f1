"""The few machine operations that Numba does not offer by name. For compiled code only.

A GPU splits a load or a store into pieces of the size of its `align`, and faults if that is untrue.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from hearts_env.compiler.memory import CACHE_LINE, word_size

# Callers leave out `typing_context`, which Numba's own annotations do not allow for.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

_DEFINED_AT_ZERO = ir.Constant(ir.IntType(1), 0)
_WORD = ir.IntType(32)
_CHUNK = 32  # bytes copied at a time
_FOR_WRITING_SOON = _WORD(1), _WORD(3), _WORD(1)
_WORD_VECTORS = ((0, 16), (16, 16), (32, 16), (48, 4))  # the first bit of each, and its width


def _on_bits(build: Callable[[Any, Any], Any]) -> Callable[[Any], int]:
    @intrinsic
    def operation(typing_context: Any, bits: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, args: build(builder, args[0])

    return operation


# How many bits are set; the place of the lowest, or 64 if none is; that of the highest, or -1.
popcount = _on_bits(lambda builder, bits: builder.ctpop(bits))
lowest = _on_bits(lambda builder, bits: builder.cttz(bits, _DEFINED_AT_ZERO))
highest = _on_bits(lambda b, bits: b.sub(bits.type(63), b.ctlz(bits, _DEFINED_AT_ZERO)))


@intrinsic
def select(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """One of two integers, without a branch, which the processor would often mispredict."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


def _unpacker(byte_vectors: tuple[tuple[int, int], ...]) -> Callable[[Any, Any], None]:
    @intrinsic
    def unpack_bits(typing_context: Any, mask: Any, plane: Any) -> Any:
        in_words = plane.dtype.bitwidth == _WORD.width
        several = isinstance(mask, types.BaseTuple)

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            start = context.make_array(plane)(context, builder, args[1]).data
            masks = cgutils.unpack_tuple(builder, args[0]) if several else [args[0]]
            flags_from = _flags_from_word if in_words else _flags_from_bits
            for first, width in _WORD_VECTORS if in_words else byte_vectors:
                vector = ir.VectorType(context.get_data_type(plane.dtype), width)
                one, zero = vector([1] * width), vector([0] * width)
                flags = [flags_from(builder, each, first, width) for each in masks]
                total = functools.reduce(builder.add, [builder.select(f, one, zero) for f in flags])
                place = builder.gep(start, [cgutils.intp_t(first)])
                builder.store(total, builder.bitcast(place, vector.as_pointer()), align=4)
            return context.get_dummy_value()

        signature = types.none(mask if several else types.int64, plane)
        return (signature, generate) if plane.layout == "C" else None

    return unpack_bits


# Write the low 52 bits, or the sum of a tuple of such, over a contiguous `plane` that starts on
# a multiple of four bytes.
unpack_bits = _unpacker(((0, 32), (20, 32)))
# The same in one store, which also clears the 12 bytes after a plane of bytes.
unpack_bits_padded = _unpacker(((0, 64),))


def _flags_from_bits(builder: Any, mask: Any, first: int, width: int) -> Any:
    bits = builder.trunc(builder.lshr(mask, mask.type(first)), ir.IntType(width))
    return builder.bitcast(bits, ir.VectorType(ir.IntType(1), width))


def _flags_from_word(builder: Any, mask: Any, first: int, width: int) -> Any:
    """Test a bit in each 32-bit lane, so that one broadcast serves several vectors."""
    word, bit = divmod(first, _WORD.width)
    lanes = ir.VectorType(_WORD, width)
    bits = builder.trunc(builder.lshr(mask, mask.type(_WORD.width * word)), _WORD)
    alone = builder.insert_element(lanes(None), bits, _WORD(0))
    everywhere = builder.shuffle_vector(alone, alone, lanes(None))
    tests = lanes([1 << bit + lane for lane in range(width)])
    return builder.icmp_unsigned("==", builder.and_(everywhere, tests), tests)


@intrinsic
def paste(typing_context: Any, values: Any, out: Any) -> Any:
    """Fill a short, contiguous `out` from `values`. A loop would first check if they overlap."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, into = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, args, strict=True)
        )
        cgutils.raw_memcpy(builder, into.data, source.data, into.nitems, into.itemsize)
        return context.get_dummy_value()

    alike = values.dtype == out.dtype and values.layout == out.layout == "C"
    return (types.none(values, out), generate) if alike else None


@intrinsic
def add_up(typing_context: Any, terms: Any, out: Any) -> Any:
    """Fill `out` with the sum of a tuple of a record's arrays, as one vector."""
    term = terms[0]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def as_vector(kind: Any, array: Any) -> Any:
            vector = ir.VectorType(context.get_data_type(kind.dtype), term.nitems)
            start = context.make_array(kind)(context, builder, array).data
            return builder.bitcast(start, vector.as_pointer())

        arrays, place = cgutils.unpack_tuple(builder, args[0]), as_vector(out, args[1])
        add = builder.fadd if isinstance(term.dtype, types.Float) else builder.add
        loaded = [builder.load(as_vector(term, a), align=term.dtype.bitwidth // 8) for a in arrays]
        total = functools.reduce(add, loaded)
        if term.dtype != out.dtype:
            total = builder.fptrunc(total, place.type.pointee)
        builder.store(total, place, align=out.dtype.bitwidth // 8)
        return context.get_dummy_value()

    return (types.none(terms, out), generate) if out.layout == "C" else None


@intrinsic
def atomic_add(typing_context: Any, counts: Any, place: Any, amount: Any) -> Any:
    """`counts[place] += amount`, for a count that other rows may add to at the same time."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = context.make_array(counts)(context, builder, args[0]).data
        builder.atomic_rmw("add", builder.gep(start, [args[1]]), args[2], "monotonic")
        return context.get_dummy_value()

    fits = counts.dtype == types.int64 and counts.layout == "C"
    return (types.none(counts, types.int64, types.int64), generate) if fits else None


@intrinsic
def prefetch(typing_context: Any, rows: Any, row: Any, size: Any) -> Any:
    """Ask for the first `size` bytes of a row that will be written soon, if there is one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, byte = context.make_array(rows)(context, builder, args[0]), cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [byte, _WORD, _WORD, _WORD])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        start = builder.mul(args[1], builder.extract_value(array.strides, 0))
        first = builder.gep(builder.bitcast(array.data, byte), [start])
        for offset in range(0, size.literal_value, CACHE_LINE):
            builder.call(fetch, [builder.gep(first, [cgutils.intp_t(offset)]), *_FOR_WRITING_SOON])
        return context.get_dummy_value()

    known = isinstance(size, types.IntegerLiteral)
    return (types.none(rows, types.int64, size), generate) if known else None


@intrinsic
def overlay(typing_context: Any, row: Any, layout: Any) -> Any:
    """A contiguous `row` seen as one record of the array `layout`'s dtype."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = context.make_array(row)(context, builder, args[0]).data
        return builder.bitcast(start, context.get_value_type(layout.dtype))

    return layout.dtype(row, layout), generate


def _field(builder: Any, record: Any, offset: int, kind: Any) -> Any:
    """A pointer to a `kind` that lies `offset` bytes into a record."""
    place = builder.gep(record, [cgutils.intp_t(0), cgutils.intp_t(offset)])
    return builder.bitcast(place, kind.as_pointer())


def clearer(dtype: np.dtype[Any], first: str, last: str) -> Callable[[Any], None]:
    """Make `clear(record)`, which sets the fields from `first` to `last` to zeros."""
    fields: Any = dtype.fields
    start, stop = fields[first][1], fields[last][1] + dtype[last].itemsize

    @intrinsic
    def clear(typing_context: Any, record: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            place = _field(builder, args[0], start, ir.IntType(8))
            cgutils.memset(builder, place, cgutils.intp_t(stop - start), 0)
            return context.get_dummy_value()

        return (types.none(record), generate) if record.size >= stop else None

    return clear


def copier(size: int) -> Callable[[Any, Any], None]:
    """Make `copy(target, source)` for the first `size` bytes of two records.

    Assigning one record to another compiles to a copy byte by byte, and `memcpy` to a call.
    """
    word = word_size(size)

    @intrinsic
    def copy(typing_context: Any, target: Any, source: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            for start in range(0, size, _CHUNK):
                chunk = ir.VectorType(ir.IntType(8 * word), min(_CHUNK, size - start) // word)
                into, source = (_field(builder, record, start, chunk) for record in args)
                builder.store(builder.load(source, align=word), into, align=word)
            return context.get_dummy_value()

        fits = min(target.size, source.size) >= size
        return (types.none(target, source), generate) if fits else None

    return copy


def recaster(dtype: np.dtype[Any]) -> Callable[[Any], Any]:
    """Make `recast(record)`, which sees the first bytes of a larger record as one of `dtype`."""
    kind = numba.from_dtype(dtype)

    @intrinsic
    def recast(typing_context: Any, record: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.bitcast(args[0], context.get_value_type(kind))

        return (kind(record), generate) if record.size >= kind.size else None

    return recast


def scratch(dtype: np.dtype[Any], alignment: int = 8) -> Callable[[], Any]:
    """Make `new()`, an unset record on the stack that lasts until its caller returns."""
    record = numba.from_dtype(dtype)

    @intrinsic
    def new(typing_context: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            with builder.goto_entry_block():
                memory = builder.alloca(ir.ArrayType(ir.IntType(64), -(-record.size // 8)))
                memory.align = alignment
            return builder.bitcast(memory, context.get_value_type(record))

        return record(), generate

    return new


@intrinsic
def fill(typing_context: Any, part: Any, values: Any) -> Any:
    """Write a tuple of numbers and bools over a contiguous `part`. For compiled code only."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = context.make_array(part)(context, builder, args[0]).data
        for place, value in enumerate(cgutils.unpack_tuple(builder, args[1])):
            number = context.cast(builder, value, values[place], part.dtype)
            builder.store(number, builder.gep(start, [cgutils.intp_t(place)]))
        return context.get_dummy_value()

    fits = part.layout == "C" and getattr(part, "nitems", len(values)) == len(values)
    return (types.none(part, values), generate) if fits else None
