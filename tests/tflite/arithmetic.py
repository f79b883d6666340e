"""Recipes for the element-wise operators and the reductions."""

import math
from functools import partial

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from network import Network, is_quantized
from recipes import add_recipes, recipe
from tflite_writer import Tensor


def steps(x: Tensor) -> int:
    """From the middle of the type to its end."""
    return 32768 if x.type == "int16" else 128


def partner(n: Network, x: Tensor, like: Tensor | None = None) -> Tensor:
    """Broadcasts with `x`, and may be `x` itself."""
    shape = [n.pick(extent if extent > 1 else 3, 1) for extent in x.shape][n.pick(0, 0, 1, 3) :]
    return x if n.one_in(6) else n.operand(n.pick(x.shape, shape, shape), like)


def either_order(n: Network, x: Tensor, like: Tensor | None = None) -> list[Tensor]:
    return [x, partner(n, x, like)][:: n.pick(1, -1)]


def result_for(n: Network, a: Tensor, b: Tensor, scale: float) -> Tensor:
    return n.tensor(np.broadcast_shapes(a.shape, b.shape), scale)


def add_or_subtract(kind: str, n: Network, x: Tensor) -> Tensor:
    a, b = either_order(n, x)
    gain = min(n.any_gain(), 1000)  # TFLite Micro aborts where a sum is scaled up by all of its extra bits.
    y = result_for(n, a, b, (a.scale + b.scale) / gain)
    return n.apply(kind.upper(), [a, b], y, kind, **n.any_activation(y), potScaleInt16=False)


add_recipes("add", partial(add_or_subtract, "Add"), "i8 i16 f32", "u8 i32 i64")
add_recipes("subtract", partial(add_or_subtract, "Sub"), "i8 i16 i32 f32", "u8 i64")


@recipe("i8 i16 i32 f32", "u8 i64")
def multiply(n: Network, x: Tensor) -> Tensor:
    a, b = either_order(n, x)
    y = result_for(n, a, b, a.scale * b.scale * steps(x) / n.any_gain())
    return n.apply("MUL", [a, b], y, "Mul", **n.any_activation(y))


@recipe("i8 i16 i32 f32")
def squared_difference(n: Network, x: Tensor) -> Tensor:
    a, b = either_order(n, x)
    return n.apply("SQUARED_DIFFERENCE", [a, b], result_for(n, a, b, (a.scale + b.scale) ** 2 * steps(x)))


def divisor_for(n: Network, x: Tensor) -> Tensor:
    b = n.input(*[n.pick(extent, 1) for extent in x.shape])
    return (
        n.feed(b, np.where(n.samples[b] == b.zero_point, n.samples[b] ^ 1, n.samples[b])) if x.type != "float32" else b
    )


@recipe("i8 i32 f32", "u8 i16", alone=True)
def divide(n: Network, x: Tensor) -> Tensor:
    """The quotients are large. Where one is far below a step, both peers shift by more than a word has bits."""
    b = divisor_for(n, x)
    if is_quantized(x.type):
        is_small = abs(n.samples[x].astype(int) - x.zero_point) < steps(x) // 16
        n.feed(x, np.where(is_small, n.samples[x] ^ steps(x) // 2, n.samples[x]))
    y = result_for(n, x, b, x.scale / (b.scale or 1) / n.random.uniform(33, 99))
    return n.apply("DIV", [x, b], y, "Div", **n.any_activation(y))


def divide_downward(kind: str, n: Network, x: Tensor) -> Tensor:
    return n.apply(kind, [x, divisor_for(n, x)], n.tensor(x.shape))


add_recipes("floor_divide", partial(divide_downward, "FLOOR_DIV"), "f32", "i32", alone=True)
add_recipes("floor_modulo", partial(divide_downward, "FLOOR_MOD"), "", "i32 i64")


def choose(kind: str, n: Network, x: Tensor) -> Tensor:
    a, b = either_order(n, x, like=x)
    return n.apply(kind, [a, b], n.like(x, np.broadcast_shapes(a.shape, b.shape)))


add_recipes("minimum", partial(choose, "MINIMUM"), "i8 i16 i32 i64 f32", "u8")
add_recipes("maximum", partial(choose, "MAXIMUM"), "i8 i16 i32 i64 f32", "u8")


@recipe("f32", "i32")
def add_n(n: Network, x: Tensor) -> Tensor:
    return n.apply("ADD_N", [x, *[n.pick(x, n.operand(x.shape)) for _ in range(n.between(1, 4))]], n.tensor(x.shape))


@recipe("i8 i16 f32", "u8")
def prelu(n: Network, x: Tensor) -> Tensor:
    element = "int8" if x.type == "int16" else x.type
    values = n.values([n.pick(extent, 1) for extent in x.shape[1:]], element)
    slopes = n.constant(values, n.any_scale(element) / 8, n.any_zero_point(element))
    return n.apply("PRELU", [x, slopes], n.tensor(x.shape))


def plain(kind: str, n: Network, x: Tensor) -> Tensor:
    return n.apply(kind, [x], n.tensor(x.shape))


def in_own_scale(kind: str, n: Network, x: Tensor) -> Tensor:
    return n.apply(kind, [x], n.like(x, x.shape))


def of_positive(kind: str, n: Network, x: Tensor) -> Tensor:
    samples = n.samples[x].astype(float) - x.zero_point
    n.feed(x, np.minimum(abs(samples) + x.zero_point, np.iinfo(x.type).max) if x.scale else abs(samples) + 0.01)
    return plain(kind, n, x)


def exp(n: Network, x: Tensor) -> Tensor:
    if x.type == "int16":  # Beyond this, LiteRT's table overflows a float, and holds 0.
        n.feed(x, np.minimum(n.samples[x], 60 / x.scale))
    return plain("EXP", n, x)


def on_halves(kind: str, n: Network, x: Tensor) -> Tensor:
    n.feed(x, np.round(n.samples[x] * 4) / 4)
    return plain(kind, n, x)


def of_angles(kind: str, n: Network, x: Tensor) -> Tensor:
    n.feed(x, n.samples[x] * n.pick(1, 1e-4, 1e3, 1e9))
    return plain(kind, n, x)


add_recipes("sin", partial(of_angles, "SIN"), "f32", alone=True)
add_recipes("cos", partial(of_angles, "COS"), "f32", alone=True)
add_recipes("relu", partial(plain, "RELU"), "i8 i16 f32", "u8")
add_recipes("relu6", partial(in_own_scale, "RELU6"), "i8 i16 f32", "u8")
add_recipes("relu6_rescaled", partial(plain, "RELU6"), "", "i8")
add_recipes("relu_minus_1_to_1", partial(plain, "RELU_N1_TO_1"), "", "i8 u8 f32")
add_recipes("relu_0_to_1", partial(plain, "RELU_0_TO_1"), "", "i8 u8 f32")
add_recipes("elu", partial(plain, "ELU"), "i8 f32")
add_recipes("abs", partial(plain, "ABS"), "i8 i16 f32", "i32")
add_recipes("negate", partial(plain, "NEG"), "f32", "i32 i64")
add_recipes("square", partial(plain, "SQUARE"), "f32")
add_recipes("exp", exp, "f32", "i8 i16", alone=True)
add_recipes("log", partial(of_positive, "LOG"), "f32", "i8 i16", alone=True)
add_recipes("sign", partial(on_halves, "SIGN"), "", "i32 f32")
add_recipes("sqrt", partial(of_positive, "SQRT"), "f32", "i8 i16", alone=True)
add_recipes("rsqrt", partial(of_positive, "RSQRT"), "i8 i16 f32", alone=True)
for rounding in ("FLOOR", "CEIL", "ROUND"):
    add_recipes(rounding.lower(), partial(on_halves, rounding), "f32", alone=True)


@recipe("", "f32")
def power(n: Network, x: Tensor) -> Tensor:
    exponent = n.pick(None, 2, 3, -1, 0.5, 1.7)
    if exponent not in (2, 3, -1):
        n.feed(x, abs(n.samples[x]) + 0.1)
    exponents = n.operand(x.shape[-1:]) if exponent is None else n.constant(np.array(exponent, x.type))
    return n.apply("POW", [x, exponents], n.tensor(x.shape))


@recipe("i8 i16 f32", "u8")
def leaky_relu(n: Network, x: Tensor) -> Tensor:
    return n.apply(
        "LEAKY_RELU", [x], n.tensor(x.shape), "LeakyRelu", alpha=n.pick(0.01, 0.2, 0.3, 0.5, 1.7, 0, -0.5, -2)
    )


@recipe("i8 f32", "u8")
def hard_swish(n: Network, x: Tensor) -> Tensor:
    return n.apply("HARD_SWISH", [x], n.tensor(x.shape, x.scale * n.pick(1, 0.5, n.random.uniform(0.1, 2))))


@recipe("", "i8 u8 i16 f32")
def gelu(n: Network, x: Tensor) -> Tensor:
    return n.apply("GELU", [x], n.tensor(x.shape), "Gelu", approximate=n.one_in(2))


def probabilities(n: Network, x: Tensor) -> Tensor:
    return n.tensor(x.shape, 2**-15 if x.type == "int16" else 2**-8, -128 if x.type == "int8" else 0)


def unit_range(n: Network, x: Tensor) -> Tensor:
    return n.tensor(x.shape, 1 / steps(x), 128 if x.type == "uint8" else 0)


@recipe("i8 i16 f32", "u8")
def logistic(n: Network, x: Tensor) -> Tensor:
    return n.apply("LOGISTIC", [x], probabilities(n, x))


@recipe("i8 i16 f32", "u8")
def tanh(n: Network, x: Tensor) -> Tensor:
    return n.apply("TANH", [x], unit_range(n, x))


@recipe("i8 i16 f32", "u8")
def softmax(n: Network, x: Tensor) -> Tensor:
    x = n.any_rank(x, 2)
    y = n.tensor(x.shape, 2**-16, -32768, "int16") if x.type == "int8" and n.one_in(4) else probabilities(n, x)
    return n.apply("SOFTMAX", [x], y, "Softmax", beta=n.pick(1.0, 1.0, 0.05, 0.6, 4.0, 30.0))


@recipe("i8 f32")
def log_softmax(n: Network, x: Tensor) -> Tensor:
    x = n.any_rank(x, 2)
    return n.apply("LOG_SOFTMAX", [x], n.tensor(x.shape, 1 / 16, 127))


@recipe("f32", "i32 i64")
def cumulative_sum(n: Network, x: Tensor) -> Tensor:
    axis = n.integers(n.any_axis(4))
    return n.apply("CUMSUM", [x, axis], n.tensor(x.shape), "Cumsum", exclusive=n.one_in(2), reverse=n.one_in(2))


@recipe("i8 f32")
def l2_normalize(n: Network, x: Tensor) -> Tensor:
    return n.apply("L2_NORMALIZATION", [x], unit_range(n, x), "L2Norm")


def quantize(elements: str, n: Network, x: Tensor) -> Tensor:
    y = n.tensor(x.shape, element=n.pick(*elements.split()))
    return n.apply("QUANTIZE", [x], y)


add_recipes("quantize", partial(quantize, "int8 int16"), "i8 i16 f32", alone=True)
add_recipes("quantize_to_unsigned", partial(quantize, "uint8"), "i8", "u8 f32", alone=True)
add_recipes("quantize_to_signed", partial(quantize, "int8"), "u8", alone=True)


@recipe("i8 i16")
def quantize_to_32_bits_and_back(n: Network, x: Tensor) -> Tensor:
    wide = n.model.tensor(f"wide{x.index}", x.shape, x.scale / n.random.uniform(1, 999), 0, "int32")
    return n.apply("QUANTIZE", [n.apply("QUANTIZE", [x], wide)], n.tensor(x.shape))


@recipe("i8 u8 i16", alone=True)
def dequantize(n: Network, x: Tensor) -> Tensor:
    return n.apply("DEQUANTIZE", [x], n.tensor(x.shape, element="float32"))


def cast(elements: str, n: Network, x: Tensor) -> Tensor:
    element = n.pick(*elements.split())
    if x.type == "float32" and element == "uint8":
        n.feed(x, abs(n.samples[x]))
    return n.apply("CAST", [x], n.tensor(x.shape, 0, 0, element))


add_recipes("cast", partial(cast, "int8 int16 int32 float32"), "i8 i16 i32 f32", "u8 i64", alone=True)
add_recipes("cast_to_other_types", partial(cast, "uint8 int64"), "", "i8 i32 f32")


def reduce(kind: str, n: Network, x: Tensor, axes: list[int] | None = None) -> Tensor:
    """An axis may be listed twice."""
    if not axes:
        x = n.any_rank(x)
        axes = [n.any_axis(len(x.shape)) for _ in range(n.between(1, 3))]
    keeps = n.one_in(2)
    shape = np.zeros(x.shape).sum(tuple({axis % len(x.shape) for axis in axes}), keepdims=keeps).shape
    count = math.prod(x.shape) // math.prod(shape)
    scale = x.scale * n.pick(1, n.random.uniform(0.3, 2)) * (count if kind == "SUM" else 1)
    y = n.like(x, shape) if kind.startswith("REDUCE") or n.one_in(4) else n.tensor(shape, scale)
    return n.apply(kind, [x, n.integers(axes)], y, "Reducer", keepDims=keeps)


add_recipes("mean", partial(reduce, "MEAN"), "i8 i16 f32", "u8")
add_recipes("sum", partial(reduce, "SUM"), "i8 i16 f32", "u8 i32 i64")
add_recipes("reduce_max", partial(reduce, "REDUCE_MAX"), "i8 f32", "u8 i16 i32 i64")
add_recipes("reduce_min", partial(reduce, "REDUCE_MIN"), "i8 f32", "u8 i16 i32 i64")


def find_extreme(kind: str, element: str, n: Network, x: Tensor) -> Tensor:
    n.feed(x, n.samples[x] // n.pick(1, 50))  # So that there are equals.
    axis = n.any_axis(4)
    y = n.tensor(np.delete(x.shape, axis), element=element)
    code = getattr(schema.TensorType, element.upper())
    return n.apply(f"ARG_{kind.upper()}", [x, n.integers([axis])], y, f"Arg{kind}", outputType=code)


for extreme in ("Min", "Max"):
    add_recipes(f"arg_{extreme.lower()}", partial(find_extreme, extreme, "int32"), "i8 f32", "u8 i32", alone=True)
    add_recipes(f"arg_{extreme.lower()}_to_64_bits", partial(find_extreme, extreme, "int64"), "", "i8 f32")
