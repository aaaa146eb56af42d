"""Eight float64 lanes as one value in compiled code. LLVM maps them to whatever vector unit the CPU has.

Numba vectorises neither `exp`, nor an arg-max, nor a loop that keeps a tile in registers; written on lanes, they are.
`+`, `-` and `*` work on lanes, and a number stands for itself in every lane. Arrays are padded to whole lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from svmbench.jit import jit

intrinsic: Any = extending.intrinsic  # untyped, since an intrinsic is called without its first parameter

LANES = 8
_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_TAG = 2**24 - 1  # the low bits of a float, in which `tagged` keeps a position: enough for 16 million rows


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_lanes = _Lanes("lanes")


def _shuffle(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, picks: list[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), LANES)(picks))


def _spread(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return _shuffle(builder, first, empty, [0] * LANES)


def _lowering(build: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    """Numba's code generator for `build(builder, *lanes)`."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        operands = [
            value if kind == _lanes else _spread(builder, context.cast(builder, value, kind, types.float64))
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return build(builder, *operands)

    return generate


def _define_operator(function: Any, instruction: str) -> None:
    generate = _lowering(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    type_callable(function)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
    for operands in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(function, *operands)(generate)


for _name in "add", "sub", "mul":
    _define_operator(getattr(operator, _name), f"f{_name}")
    _define_operator(getattr(operator, f"i{_name}"), f"f{_name}")


def _unary(build: Callable[..., ir.Value], result: types.Type = _lanes) -> Any:
    return intrinsic(lambda _, a: (result(a), _lowering(build)))


def _binary(build: Callable[..., ir.Value]) -> Any:
    return intrinsic(lambda _, a, b: (_lanes(a, b), _lowering(build)))


def _larger(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _fold(builder: ir.IRBuilder, a: ir.Value, combine: Callable[..., ir.Value]) -> ir.Value:
    for distance in 4, 2, 1:
        a = combine(builder, a, _shuffle(builder, a, a, [k ^ distance for k in range(LANES)]))
    return builder.extract_element(a, ir.IntType(32)(0))


def _on_bits(build: Callable[..., ir.Value]) -> Any:
    return _unary(lambda builder, a: builder.bitcast(build(builder, builder.bitcast(a, _BITS)), _FLOATS))


spread = _unary(lambda builder, a: a)
maximum = _binary(_larger)
largest = _unary(lambda builder, a: _fold(builder, a, _larger), types.float64)
total = _unary(lambda builder, a: _fold(builder, a, ir.IRBuilder.fadd), types.float64)
# 1/a to within an eighth, by negating the exponent: enough to rank by, at a fraction of a division's cost.
rough_reciprocal = _on_bits(lambda builder, bits: builder.sub(_BITS([0x7FE0 << 48] * LANES), bits))
# The float whose exponent field is the operand's lowest bits.
low_bits_as_exponent = _on_bits(lambda builder, bits: builder.shl(bits, _BITS([52] * LANES)))


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a < b else otherwise`, lane by lane."""

    def build(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, *choices: ir.Value) -> ir.Value:
        return builder.select(builder.fcmp_ordered("<", a, b), *choices)

    return _lanes(a, b, then, otherwise), _lowering(build)


@intrinsic
def bits_less(_: Any, a: Any, b: Any) -> Any:
    """An integer whose bit k says whether a < b in lane k."""

    def build(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(a, b), _lowering(build)


@intrinsic
def counts_up(_: Any, a: Any, first: Any) -> Any:
    """Whether the lanes are first, first + 1 …"""

    def build(builder: ir.IRBuilder, a: ir.Value, first: ir.Value) -> ir.Value:
        differs = builder.fcmp_unordered("!=", a, builder.fadd(first, _FLOATS([float(k) for k in range(LANES)])))
        return builder.icmp_unsigned("==", builder.bitcast(differs, ir.IntType(LANES)), ir.IntType(LANES)(0))

    return types.boolean(a, first), _lowering(build)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    kind, index_kind = signature.args[:2]
    is_tuple = isinstance(index_kind, types.BaseTuple)
    typed = (
        zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
        if is_tuple
        else [(values[1], index_kind)]
    )
    indices = [context.cast(builder, *index, types.intp) for index in typed]
    array = context.make_array(kind)(context, builder, values[0])
    return builder.bitcast(cgutils.get_item_pointer(context, builder, kind, array, indices), _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at `array[index]`, in a C-contiguous float64 array."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.load(_address(context, builder, signature, values), align=8, typ=_FLOATS)

    return (_lanes(array, index), generate) if (array.dtype, array.layout) == (types.float64, "C") else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write lanes from `array[index]` on, in a C-contiguous float64 array."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.void(array, index, _lanes), generate) if (array.dtype, array.layout) == (types.float64, "C") else None


@intrinsic
def transposed(_: Any, rows: Any) -> Any:
    """A tuple of eight sets of lanes, with rows and lanes exchanged."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        rows = cgutils.unpack_tuple(builder, values[0])
        for bit in 1, 2, 4:  # exchange this bit between the row's number and the lane's
            picks = [[k & ~bit | row & bit | (LANES if k & bit else 0) for k in range(LANES)] for row in range(LANES)]
            rows = [_shuffle(builder, rows[row & ~bit], rows[row | bit], picks[row]) for row in range(LANES)]
        return cgutils.pack_array(builder, rows)

    return rows(rows), generate


@intrinsic
def lane(_: Any, lanes: Any, k: Any) -> Any:
    return types.float64(_lanes, types.int64), lambda context, builder, signature, values: builder.extract_element(
        *values
    )


@intrinsic
def tagged(_: Any, value: Any, start: Any) -> Any:
    """Finite lanes with their positions start, start + 1 … in their lowest bits, so that a maximum is an arg-max."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        positions = builder.add(_spread(builder, values[1]), _BITS(list(range(LANES))))
        rounded = builder.and_(builder.bitcast(values[0], _BITS), _BITS([~_TAG] * LANES))
        return builder.bitcast(builder.or_(rounded, positions), _FLOATS)

    return _lanes(_lanes, types.int64), generate


@intrinsic
def tag_of(_: Any, value: Any) -> Any:
    """The position that `tagged` put into a number."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.and_(builder.bitcast(values[0], ir.IntType(64)), ir.IntType(64)(_TAG))

    return types.int64(types.float64), generate


@jit(_nrt=False)
def padded(size: int) -> int:
    return (size + LANES - 1) // LANES * LANES


@jit
def aligned(rows: int, columns: int) -> np.ndarray:
    """An uninitialised matrix whose rows are padded to whole lanes and start on cache lines."""
    size = rows * padded(columns)
    memory = np.empty(size + LANES)
    skip = -(np.int64(memory.ctypes.data) // 8) % LANES
    return memory[skip : skip + size].reshape(rows, padded(columns))


def large_aligned(rows: int, columns: int) -> np.ndarray:
    """`aligned`, from NumPy's allocator, whose huge pages make the first write several times cheaper."""
    return aligned.py_func(rows, columns)
