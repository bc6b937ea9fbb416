"""Vectors of floats for Numba kernels: 16 lanes with AVX-512, and else 8.

Inside a kernel, `Lanes` take + - * / < > >= and ==, with a number on either side standing for
copies of itself. Everything here is generic LLVM IR, which becomes AVX-512, AVX2 or NEON with the
same result to the bit. Nothing checks bounds: arrays are contiguous, and indexed as if flat.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from vcray.complexity.arrays import Bools, Indices, Uint8s
from vcray.complexity.jit.compiler import inner
from vcray.complexity.jit.vector_type import (
    FLOATS,
    INDEX,
    address,
    call,
    lanes_type,
    lanewise,
    mask_type,
    operation,
    shuffle,
)
from vcray.complexity.jit.vector_type import LANES as LANES

LANE = np.arange(LANES, dtype=np.float32)  # Loads as each lane's own number.

type Lanes = Any
type Mask = Any

_FIRST_INDICES = np.arange(LANES, dtype=np.uint32)
_INTEGERS = ir.VectorType(INDEX, LANES)
_SET_BITS = ir.Constant.literal_array(  # For each byte, the places of its ones, then of its zeros.
    [
        ir.VectorType(ir.IntType(8), 8)(sorted(range(8), key=lambda place: not byte >> place & 1))
        for byte in range(256)
    ]
)


@operation
def load(_typing: Any, array: Any, _start: Any) -> Any:
    """The values from `start` on."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(address(context, builder, array, values), align=4)

    return lanes_type(array, types.intp), emit


@operation
def load_rows(_typing: Any, array: Any, _start: Any, _stride: Any) -> Any:
    """Eight values from `start` on and, if there are more lanes, eight from `start + stride` on."""
    row = ir.VectorType(ir.FloatType(), 8)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first, second = (
            builder.load(address(context, builder, array, (values[0], start), row), align=4)
            for start in (values[1], builder.add(*values[1:]))
        )
        return shuffle(builder, first, second, range(LANES))

    return lanes_type(array, types.intp, types.intp), emit


@operation
def store(_typing: Any, array: Any, _start: Any, _value: Any) -> Any:
    """Write the lanes from `start` on."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], address(context, builder, array, values), align=4)

    return types.none(array, types.intp, lanes_type), emit


@operation
def spread(_typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return lanes_type(number), lanewise(lambda _builder, vector: vector)


@operation
def where(_typing: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    """As `numpy.where`."""
    return lanes_type(mask, then, otherwise), lanewise(ir.IRBuilder.select)


@operation
def nan_where(_typing: Any, mask: Any) -> Any:
    """NaN in the true lanes and else 0. Without AVX-512, that is how the mask is held anyway."""

    def emit(builder: Any, flags: Any) -> Any:
        return builder.bitcast(builder.sext(flags, _INTEGERS), FLOATS)

    return lanes_type(mask), lanewise(emit)


@operation
def next_up_where(_typing: Any, mask: Any, value: Any) -> Any:
    """In the true lanes, the next float away from zero."""

    def emit(builder: Any, flags: Any, vector: Any) -> Any:
        bits = builder.add(builder.bitcast(vector, _INTEGERS), builder.zext(flags, _INTEGERS))
        return builder.bitcast(bits, FLOATS)

    return lanes_type(mask, value), lanewise(emit)


@inner
def add_where(mask: Mask, total: Lanes, value: Lanes) -> Lanes:
    """`total + where(mask, value, 0)` in one instruction, for a `value` that is finite."""
    return fma(where(mask, 1, 0), value, total) if LANES == 8 else total + where(mask, value, 0)


@operation
def any_of(_typing: Any, mask: Any) -> Any:
    """Whether any lane is true."""

    def emit(builder: Any, flags: Any) -> Any:
        return cgutils.is_true(builder, builder.bitcast(flags, ir.IntType(LANES)))

    return types.boolean(mask), lanewise(emit)


@operation
def fma(_typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    return lanes_type(a, b, c), lanewise(lambda builder, *terms: call(builder, "fma", *terms))


@operation
def floor(_typing: Any, value: Any) -> Any:
    """As `numpy.floor`."""
    return lanes_type(value), lanewise(lambda builder, vector: call(builder, "floor", vector))


def _zip(builder: Any, a: Any, b: Any, block: int) -> list[Any]:
    even = [lane + LANES - block if lane & block else lane for lane in range(LANES)]
    return [shuffle(builder, a, b, (i + odd for i in even)) for odd in (0, block)]


@operation
def zip_blocks(_typing: Any, a: Any, b: Any, size: Any) -> Any:
    """Cut a and b into blocks of `size` lanes: gives (a0 b0 a2 b2 ...) and (a1 b1 a3 b3 ...)."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair = _zip(builder, values[0], values[1], size.literal_value)
        return context.make_tuple(builder, signature.return_type, pair)

    return types.UniTuple(lanes_type, 2)(a, b, size), emit


@operation
def fold(_typing: Any, a: Any, b: Any, size: Any) -> Any:
    """The sum of the two that `zip_blocks` gives: (a0+a1 b0+b1 a2+a3 b2+b3 ...)."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.fadd(*_zip(builder, values[0], values[1], size.literal_value))

    return lanes_type(a, b, size), emit


@operation
def offset(_typing: Any, indices: Any, steps: Any, stride: Any) -> Any:
    """`indices + steps * stride` in integers, for `indices` loaded from an array of uint32."""

    def emit(builder: Any, *vectors: Any) -> Any:
        distance = builder.mul(*(builder.fptosi(vector, _INTEGERS) for vector in vectors[1:]))
        total = builder.add(builder.bitcast(vectors[0], _INTEGERS), distance)
        return builder.bitcast(total, FLOATS)

    return lanes_type(indices, steps, stride), lanewise(emit)


def _pack_eight(builder: Any, value: Any, bits: Any) -> Any:
    """The lanes that the bits name, moved to the front."""
    module = builder.module
    table = module.globals.get("set_bits") or cgutils.global_constant(module, "set_bits", _SET_BITS)
    order = builder.zext(builder.load(builder.gep(table, [INDEX(0), bits])), _INTEGERS)
    packed = FLOATS(ir.Undefined)
    for lane in map(INDEX, range(LANES)):  # LLVM makes one permutation of this.
        picked = builder.extract_element(value, builder.extract_element(order, lane))
        packed = builder.insert_element(packed, picked, lane)
    return packed


@operation
def store_chosen(_typing: Any, array: Any, _start: Any, _value: Any, _chosen: Any) -> Any:
    """Write the chosen lanes side by side and return how many. It may overwrite `LANES` values."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        _array, start, value, chosen = values
        bits = builder.zext(builder.bitcast(chosen, ir.IntType(LANES)), start.type)
        if LANES == 8:  # Without AVX-512, LLVM would compress a lane at a time.
            packed = _pack_eight(builder, value, bits)
        else:
            packed = call(
                builder, "experimental.vector.compress", value, chosen, FLOATS(ir.Undefined)
            )
        builder.store(packed, address(context, builder, array, values), align=4)
        return builder.ctpop(bits)

    return types.intp(array, types.intp, lanes_type, mask_type), emit


@operation
def _load_bytes(_typing: Any, array: Any, _start: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        place = address(context, builder, array, values, ir.VectorType(ir.IntType(8), LANES))
        return builder.uitofp(builder.load(place, align=1), FLOATS)

    return lanes_type(array, types.intp), emit


@inner
def true_indices(flags: Uint8s | Bools) -> Indices:
    """As `numpy.flatnonzero`, with no branch to mispredict."""
    found = np.empty(len(flags) + LANES, np.uint32)
    whole, count = len(flags) // LANES * LANES, 0
    indices = load(_FIRST_INDICES, 0)
    for i in range(0, whole, LANES):
        count += store_chosen(found, count, indices, _load_bytes(flags, i) > 0)
        indices = offset(indices, LANES, 1)
    for i in range(whole, len(flags)):
        found[count] = i
        count += flags[i] != 0
    return found[:count]
