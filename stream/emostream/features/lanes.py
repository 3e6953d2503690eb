"""Short vectors for numba kernels: 8 floats or 32 bytes at once, and twice that with AVX-512.

A `Lanes` value takes the arithmetic and comparison operators, with another or with a number. Each
becomes one portable LLVM vector instruction, so speed does not hang on the loop vectorizer, and a
lane's result never depends on its neighbours. These functions exist only inside kernels.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
BYTES = 64 if "+avx512bw" in _FEATURES else 32
FLOATS = BYTES // 4
SUMMED_BYTES = 256


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes{count}x{dtype}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


_OF = {
    types.float32: _LanesType(types.float32, FLOATS),
    types.uint8: _LanesType(types.uint8, BYTES),
}
_FLOAT_LANES = _OF[types.float32]


def _instruction(definition: Callable[..., Any]) -> Callable[..., Lanes]:
    """Kernels call the result without `typing`, and with values where it is given their types."""
    callable_in_kernels: Callable[..., Lanes] = intrinsic(definition)
    return callable_in_kernels


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: _LanesType) -> Any:
    """Return lanes as they are, or a number in every lane."""
    if isinstance(given, _LanesType):
        return value
    zero = context.get_value_type(lanes)(None)
    element = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(zero, element, cgutils.int32_t(0))
    return builder.shuffle_vector(first, zero, ir.VectorType(cgutils.int32_t, lanes.count)(None))


def _call(builder: Any, name: str, result: Any, arguments: Sequence[Any]) -> Any:
    vector = arguments[-1].type
    element = "f32" if vector.element == ir.FloatType() else str(vector.element)
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    full_name = f"llvm.{name}.v{vector.count}{element}"
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _define(function: Any, emit: Callable[..., Any], *, compares: bool = False) -> None:
    """Teach numba a two-argument operation; `emit(builder, is_float, a, b)` writes it."""

    def result_type(a: Any, b: Any) -> _LanesType | None:
        lanes = next((side for side in (a, b) if isinstance(side, _LanesType)), None)
        return _LanesType(types.boolean, lanes.count) if lanes and compares else lanes

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = next(side for side in signature.args if isinstance(side, _LanesType))
        pairs = zip(arguments, signature.args, strict=True)
        sides = [_spread(context, builder, value, given, lanes) for value, given in pairs]
        return emit(builder, lanes.dtype == types.float32, *sides)

    type_callable(function)(lambda _: result_type)
    for left, right in (_LanesType,) * 2, (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(function, left, right)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, is_float: bool, a: Any, b: Any) -> Any:
        if is_float:
            return getattr(builder, f"f{name}")(a, b, flags=["contract"])
        return getattr(builder, name)(a, b)

    return emit


def _less(builder: Any, is_float: bool, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered("<", a, b) if is_float else builder.icmp_unsigned("<", a, b)


for _name, _operators in {
    "add": (operator.add, operator.iadd),
    "sub": (operator.sub, operator.isub),
    "mul": (operator.mul, operator.imul),
    "div": (operator.truediv,),
    "and_": (operator.and_, operator.iand),
    "lshr": (operator.rshift,),
}.items():
    for _operator in _operators:
        _define(_operator, _arithmetic(_name))
_define(operator.lt, _less, compares=True)
_define(operator.gt, lambda builder, is_float, a, b: _less(builder, is_float, b, a), compares=True)


@_instruction
def load(typing: Any, array: Any, offset: Any) -> Any:
    """Read lanes from a contiguous array, `offset` elements in. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, arguments, vector), align=1)

    return _OF[array.dtype](array, offset), emit


@_instruction
def load_as_floats(typing: Any, array: Any, offset: Any) -> Any:
    """Read a byte into each float lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(cgutils.int8_t, FLOATS)
        value = builder.load(_address(context, builder, signature, arguments, vector), align=1)
        return builder.uitofp(value, context.get_value_type(_FLOAT_LANES))

    return _FLOAT_LANES(array, offset), emit


@_instruction
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write lanes into a contiguous array, `offset` elements in. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, arguments[2].type)
        builder.store(arguments[2], address, align=1)

    return types.none(array, offset, _OF[array.dtype]), emit


@_instruction
def fill(typing: Any, number: Any) -> Any:
    """Repeat a float in the float lanes, or an integer in the byte lanes."""
    lanes = _FLOAT_LANES if isinstance(number, types.Float) else _OF[types.uint8]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[0], signature.args[0], lanes)

    return lanes(number), emit


@_instruction
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Pick lane by lane."""
    return chosen(condition, chosen, otherwise), lambda _, builder, __, args: builder.select(*args)


@_instruction
def sqrt(typing: Any, value: Any) -> Any:
    """Take each lane's square root."""
    return value(value), lambda _, builder, __, args: _call(builder, "sqrt", args[0].type, args)


@_instruction
def total(typing: Any, value: Any) -> Any:
    """Add up the float lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sum_ = _call(builder, "vector.reduce.fadd", ir.FloatType(), [ir.FloatType()(0), *arguments])
        sum_.fastmath.add("reassoc")
        return sum_

    return types.float32(value), emit


@_instruction
def sum_bytes(typing: Any, array: Any, offset: Any) -> Any:
    """Add up `SUMMED_BYTES` bytes of a contiguous array. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(cgutils.int8_t, SUMMED_BYTES)
        value = builder.load(_address(context, builder, signature, arguments, vector), align=1)
        wide = builder.zext(value, ir.VectorType(cgutils.int32_t, SUMMED_BYTES))
        return _call(builder, "vector.reduce.add", cgutils.int32_t, [wide])

    return types.int32(array, offset), emit


@_instruction
def least(typing: Any, value: Any) -> Any:
    """Return the smallest of the float lanes, none of which may be NaN."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        smallest = _call(builder, "vector.reduce.fmin", ir.FloatType(), arguments)
        smallest.fastmath.add("nnan")
        return smallest

    return types.float32(value), emit
