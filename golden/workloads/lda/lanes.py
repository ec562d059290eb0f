"""Sixteen single-precision numbers as one value in a compiled kernel.

Numba vectorises neither a float sum nor a loop as short as a draw's. These are LLVM's portable
vector operations, which round alike on every processor. No index is checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_item_pointer
from numba.extending import intrinsic, models, register_model

LANES = 16

_INDEX = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, None)


class _LanesType(types.Type):  # type: ignore[misc]
    """Has a class of its own, since Numba finds a type's layout by its class."""


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    first = get_item_pointer(context, builder, kind, view, [start])
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(first, vector.as_pointer())


def _shuffle(builder: Any, lanes: Any, sources: list[int]) -> Any:
    """A source past the last lane gives zero."""
    return builder.shuffle_vector(lanes, lanes.type(None), ir.VectorType(_INDEX, LANES)(sources))


def _spread(builder: Any, value: Any) -> Any:
    zeros = ir.VectorType(value.type, LANES)(None)
    return _shuffle(builder, builder.insert_element(zeros, value, _INDEX(0)), [0] * LANES)


def _load(typing: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = builder.load(_pointer(context, builder, array, *arguments), align=4)
        return builder.sitofp(lanes, _VECTOR) if array.dtype == types.int32 else lanes

    return _LANES(array, types.intp), generate


def _store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, array, *arguments[:2]), align=4)

    return types.none(array, types.intp, _LANES), generate


def _fill(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, *arguments)

    return _LANES(types.float32), generate


def _arithmetic(instruction: str) -> Any:
    def operation(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments)

        return _LANES(_LANES, _LANES), generate

    return intrinsic(operation)


def _running_sums(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (sums,) = arguments
        for size in (1, 2, 4, 8):  # Sklansky's adder: every second group adds the one before it
            sources = [lane // size * size - 1 if lane & size else LANES for lane in range(LANES)]
            sums = builder.fadd(sums, _shuffle(builder, sums, sources))
        return sums

    return _LANES(_LANES), generate


def _count_up_to(typing: Any, lanes: Any, limit: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = ir.IntType(LANES)
        passed = builder.fcmp_ordered("<=", arguments[0], _spread(builder, arguments[1]))
        return builder.ctpop(builder.zext(builder.bitcast(passed, mask), ir.IntType(64)))

    return types.int64(_LANES, types.float32), generate


def _up_to(typing: Any, lanes: Any, limits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", *arguments), _VECTOR(1.0), _ZEROS)

    return _LANES(_LANES, _LANES), generate


load = intrinsic(_load)  # array[start : start + LANES], of float32 or int32
store = intrinsic(_store)
fill = intrinsic(_fill)
add = _arithmetic("fadd")
multiply = _arithmetic("fmul")
running_sums = intrinsic(_running_sums)
up_to = intrinsic(_up_to)  # 1 in each lane that does not exceed its limit, else 0
count_up_to = intrinsic(_count_up_to)  # how many lanes do not exceed one limit
