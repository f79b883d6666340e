"""Recipes for the operators that make bools, or choose by them."""

from functools import partial

import numpy as np
from arithmetic import either_order
from network import SAMPLES, Network
from recipes import add_recipes, recipe
from tflite_writer import Tensor


def bools(n: Network, *shapes: tuple[int, ...]) -> Tensor:
    return n.tensor(np.broadcast_shapes(*shapes), element="bool")


def any_bools(n: Network, shape: tuple[int, ...]) -> Tensor:
    return n.feed(bools(n, shape), n.random.random((SAMPLES, *shape)) < 0.5)


def compare(kind: str, n: Network, x: Tensor) -> Tensor:
    """Few values, so that some are equal. The peers abort on a scale of 1 or more."""
    x = x if x.scale < 1 else n.input(*x.shape)
    a, b = either_order(n, x, like=n.pick(x, None))
    for each in {a, b} & n.samples.keys():
        n.feed(each, np.round(n.samples[each]) % 4)
    return n.apply(kind, [a, b], bools(n, a.shape, b.shape))


for comparison in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
    add_recipes(comparison.lower(), partial(compare, comparison), "i8 i32 f32", alone=True)
add_recipes("less", partial(compare, "LESS"), "i64", "u8", alone=True)


def mask(n: Network, x: Tensor) -> Tensor:
    return n.apply("GREATER", [x, n.operand(x.shape)], bools(n, x.shape))


@recipe("f32", alone=True)
def logic(n: Network, x: Tensor) -> Tensor:
    both = n.apply("LOGICAL_AND", [mask(n, x), any_bools(n, x.shape[-1:])], bools(n, x.shape))
    either = n.apply("LOGICAL_OR", [both, mask(n, x)], bools(n, x.shape))
    return n.apply("CAST", [n.apply("LOGICAL_NOT", [either], bools(n, x.shape))], n.tensor(x.shape))


@recipe("", "i32 f32")
def cast_to_bool(n: Network, x: Tensor) -> Tensor:
    n.feed(x, np.round(n.samples[x] % 3) * 256)
    return n.apply("CAST", [x], bools(n, x.shape))


def reduce_bools(kind: str, n: Network, x: Tensor) -> Tensor:
    axis = n.any_axis(4)
    y = bools(n, tuple(np.delete(x.shape, axis)))
    return n.apply(kind, [mask(n, x), n.integers([axis])], y, "Reducer", keepDims=False)


add_recipes("reduce_all", partial(reduce_bools, "REDUCE_ALL"), "f32", alone=True)
add_recipes("reduce_any", partial(reduce_bools, "REDUCE_ANY"), "", "f32")


@recipe("i8 i16 f32", "i32 i64")
def select(n: Network, x: Tensor) -> Tensor:
    a, b = either_order(n, x, like=x)
    conditions = any_bools(n, tuple(n.pick(extent, 1) for extent in x.shape))
    return n.apply("SELECT_V2", [conditions, a, b], n.like(x, np.broadcast_shapes(a.shape, b.shape)))


@recipe("", "i8 f32")
def select_rows(n: Network, x: Tensor) -> Tensor:
    conditions = any_bools(n, n.pick(x.shape, x.shape[:1]))
    return n.apply("SELECT", [conditions, x, n.operand(x.shape, x)], n.like(x, x.shape))


@recipe("", "i32 i64")
def one_hot(n: Network, x: Tensor) -> Tensor:
    """Some indices lie outside."""
    depth, axis, element = n.extent(), n.between(-1, 4), n.pick("float32", "int32")
    n.feed(x, n.samples[x] % (depth + 2) - 1)
    y = n.tensor(np.insert(x.shape, axis % 5, depth), element=element)
    on, off = (n.constant(np.array(value, element)) for value in (5, -2))
    return n.apply("ONE_HOT", [x, n.integers(depth), on, off], y, "OneHot", axis=axis)
