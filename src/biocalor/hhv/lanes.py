"""A number type for numba that holds several values and does its arithmetic on all of them at once.

numba vectorises only long loops whose arrays it can prove distinct, which a small network's loops are not.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.DoubleType(), kind.count))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Lanes) -> Any:
    start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    element = builder.gep(start, [builder.mul(arguments[1], arguments[1].type(kind.count))])
    return builder.bitcast(element, context.get_value_type(kind).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """Group ``index`` of a contiguous array of groups of ``count`` values. Bounds are not checked."""
    kind = Lanes(count.literal_value)
    return kind(array, types.intp, count), lambda c, b, s, a: b.load(_address(c, b, s, a, kind), align=8)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments, value), align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, value), build


@intrinsic
def at_most(_: Any, value: Any, limit: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        one, other = _both(context, builder, signature, arguments)
        return builder.select(builder.fcmp_ordered("<", one, other), one, other)

    return value(value, types.float64), build


def _both(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The operands as vectors; a plain number fills every lane."""
    vector = context.get_value_type(signature.return_type)
    operands = []
    for kind, value in zip(signature.args, arguments, strict=True):
        if not isinstance(kind, Lanes):
            number, value = context.cast(builder, value, kind, types.float64), vector(None)
            for lane in range(vector.count):
                value = builder.insert_element(value, number, ir.IntType(32)(lane))
        operands.append(value)
    return operands


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: next((kind for kind in (a, b) if isinstance(kind, Lanes)), None))
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *kinds)(
            lambda c, b, s, a: getattr(b, instruction)(*_both(c, b, s, a), flags=["contract"])
        )


for _operation, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _operation), _instruction)
