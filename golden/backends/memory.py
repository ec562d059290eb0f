"""For kernels whose tables outgrow the processor's caches."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_item_pointer, get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to fetch `array[index]`. An index out of range does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        item = get_item_pointer(context, builder, array, view, [arguments[1]])
        prototype = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        function = get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        to_read, into_every_cache, as_data = map(int32_t, (0, 3, 1))
        address = builder.bitcast(item, voidptr_t)
        builder.call(function, [address, to_read, into_every_cache, as_data])

    return types.none(array, types.intp), generate
