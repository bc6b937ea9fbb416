"""Teaches Numba a vector of floats, its mask, and their operators."""

import operator
from collections.abc import Callable, Iterable
from typing import Any, cast

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Without AVX-512, the kernels' values would not fit in the registers at 16 lanes each.
LANES = 16 if "+avx512f" in _FEATURES else 8
INDEX = ir.IntType(32)
FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, llvm_type: ir.VectorType) -> None:
        self.llvm_type = llvm_type
        super().__init__(name)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm_type)


lanes_type = _Vector("Lanes", FLOATS)
mask_type = _Vector("Mask", ir.VectorType(ir.IntType(1), LANES))


def shuffle(builder: Any, first: Any, second: Any, order: Iterable[int]) -> Any:
    """Pick lanes from two vectors laid end to end."""
    picks = list(order)
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(picks))(picks))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors: a number is copied to every lane."""
    vectors = []
    for kind, value in zip(signature.args, values, strict=True):
        if isinstance(kind, _Vector):
            vectors.append(value)
        else:
            number = context.cast(builder, value, kind, types.float32)
            single = builder.insert_element(FLOATS(ir.Undefined), number, INDEX(0))
            vectors.append(shuffle(builder, single, single, [0] * LANES))
    return vectors


def lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator from a function of the builder and of the arguments as vectors."""
    return lambda context, builder, signature, values: emit(
        builder, *_operands(context, builder, signature, values)
    )


def call(builder: Any, name: str, *vectors: Any) -> Any:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(FLOATS, [vector.type for vector in vectors])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


def _define(symbol: Any, result: _Vector, emit: Callable[..., Any]) -> None:
    def typer(left: Any, right: Any) -> _Vector | None:
        return result if isinstance(left, _Vector) or isinstance(right, _Vector) else None

    type_callable(symbol)(lambda _context: typer)
    for operands in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
        lower_builtin(symbol, *operands)(lanewise(emit))


# With no sign on zeros, `a + where(m, b, 0)` and `fma(0 - a, b, c)` are one instruction each.
_define(operator.add, lanes_type, lambda builder, a, b: builder.fadd(a, b, flags=["nsz"]))
_define(operator.sub, lanes_type, lambda builder, a, b: builder.fsub(a, b, flags=["nsz"]))
_define(operator.mul, lanes_type, ir.IRBuilder.fmul)
_define(operator.truediv, lanes_type, ir.IRBuilder.fdiv)
_define(operator.lt, mask_type, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define(operator.gt, mask_type, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define(operator.ge, mask_type, lambda builder, a, b: builder.fcmp_ordered(">=", a, b))
_define(operator.eq, mask_type, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
_define(operator.and_, mask_type, ir.IRBuilder.and_)


def address(context: Any, builder: Any, kind: Any, place: Any, vector: Any = FLOATS) -> Any:
    """A pointer to a vector at `place`, which is an array of type `kind` and an index."""
    data = context.make_array(kind)(context, builder, place[0]).data
    return builder.bitcast(builder.gep(data, [place[1]]), vector.as_pointer())


def operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Declare a function for kernels, by one that returns its signature and its code generator."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(definition))
