"""Recipes for the operators with weights, windows or state."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from network import ABSENT, Network, Shape, is_quantized
from recipes import add_recipes, recipe
from tflite_writer import Tensor, activation, sliding, table

Pair = tuple[int, int]


@dataclass(frozen=True)
class Window:
    size: Pair = (1, 1)
    strides: Pair = (1, 1)
    dilations: Pair = (1, 1)
    padding: str = "SAME"

    def result_shape(self, image: Shape, channels: int) -> tuple[int, ...]:
        def positions(axis: int) -> int:
            lost = 0 if self.padding == "SAME" else (self.size[axis] - 1) * self.dilations[axis]
            return math.ceil((image[1 + axis] - lost) / self.strides[axis])

        return image[0], positions(0), positions(1), channels

    def convolution_options(self) -> dict[str, object]:
        dilations = {"dilationHFactor": self.dilations[0], "dilationWFactor": self.dilations[1]}
        return sliding(self.padding, self.strides) | dilations


def any_window(n: Network, x: Tensor, dilates: bool = True) -> Window:
    """The stride may pass the window, and the window the input."""

    def pair(*choices: int) -> Pair:
        return n.pick(*choices), n.pick(*choices)

    size, strides, dilations = (
        pair(1, 2, 3, 3, 4, 5, 7),
        pair(1, 1, 1, 2, 3, 5),
        pair(1, 1, 2, 3) if dilates else (1, 1),
    )
    valid = Window(size, strides, dilations, "VALID")
    fits = min(valid.result_shape(x.shape, 1)) > 0
    return valid if fits and n.one_in(2) else Window(size, strides, dilations, "SAME")


def weights_and_bias(
    n: Network, x: Tensor, y: Tensor, shape: Shape, axis: int = 0, narrows: bool = False
) -> list[Tensor]:
    """`narrows` allows a 16-bit layer the bias of 32 bits that makes it sum in 32."""
    filters, depth = shape[axis], math.prod(shape) // shape[axis]
    if x.type == "float32":
        weights = n.constant(n.values(shape, x.type) / np.float32(2 * math.sqrt(depth)))
        return [weights, n.constant(n.values([filters], x.type))]
    gain, is_legacy = n.any_gain(), x.type == "uint8"
    typical_sum = 7000 * math.sqrt(depth)
    spread = n.random.uniform(0.4, 1.6, 1 if is_legacy or n.one_in(3) else filters)
    scales = (spread * 40 * gain / typical_sum * y.scale / x.scale).astype(np.float32)
    values = n.values(shape, "uint8" if is_legacy else "int8")
    weights = n.constant(values, scales, n.between(120, 135) if is_legacy else 0, axis)
    is_wide = x.type == "int16" and not (narrows and n.one_in(3))
    reach = min(typical_sum / gain * (256 if x.type == "int16" else 1), 2**40 if is_wide else 2**29)
    bias = n.random.uniform(-reach, reach, filters).astype(np.int64 if is_wide else np.int32)
    return (
        [weights] if n.one_in(4) and n.oracle == "micro" else [weights, n.constant(bias, scales * np.float32(x.scale))]
    )


def convolve(n: Network, x: Tensor, filters: int, window: Window, groups: int = 1) -> Tensor:
    y = n.tensor(window.result_shape(x.shape, filters))
    operands = weights_and_bias(n, x, y, (filters, *window.size, x.shape[3] // groups), narrows=True)
    return n.apply("CONV_2D", [x, *operands], y, "Conv2D", **window.convolution_options(), **n.any_activation(y))


def convolve_depthwise(n: Network, x: Tensor, window: Window, multiplier: int) -> Tensor:
    y = n.tensor(window.result_shape(x.shape, x.shape[3] * multiplier))
    operands = weights_and_bias(n, x, y, (1, *window.size, y.shape[3]), 3)
    options = {"depthMultiplier": multiplier} | window.convolution_options() | n.any_activation(y)
    return n.apply("DEPTHWISE_CONV_2D", [x, *operands], y, "DepthwiseConv2D", **options)


def convolve_transposed(n: Network, x: Tensor, window: Window) -> Tensor:
    """The result has any of the sizes that `window` turns into the input's."""

    def extent(axis: int) -> int:
        least = (x.shape[1 + axis] - 1) * window.strides[axis] + (1 if window.padding == "SAME" else window.size[axis])
        return least + n.between(0, window.strides[axis] - 1)

    y = n.tensor((x.shape[0], extent(0), extent(1), n.extent(0.5)))
    weights, *bias = weights_and_bias(n, x, y, (y.shape[3], *window.size, x.shape[3]))
    options = sliding(window.padding, window.strides) | n.any_activation(y)
    return n.apply("TRANSPOSE_CONV", [n.integers(y.shape), weights, x, *bias], y, "TransposeConv", **options)


def pool(kind: str, n: Network, x: Tensor, window: Window | None = None) -> Tensor:
    window = window or any_window(n, x, dilates=False)
    options = {"filterHeight": window.size[0], "filterWidth": window.size[1]} | sliding(window.padding, window.strides)
    y = n.like(x, window.result_shape(x.shape, x.shape[3]))
    return n.apply(f"{kind}_POOL_2D", [x], y, "Pool2D", **options, **n.any_activation(y))


add_recipes("average_pool", partial(pool, "AVERAGE"), "i8 i16 f32", "u8")
add_recipes("max_pool", partial(pool, "MAX"), "i8 i16 f32", "u8")


@recipe("i8 i16 f32", "u8")
def convolution(n: Network, x: Tensor) -> Tensor:
    return convolve(n, x, n.extent(3), any_window(n, x))


@recipe("i8 i16 f32")
def grouped_convolution(n: Network, x: Tensor) -> Tensor:
    groups = n.pick(*[count for count in range(1, 9) if x.shape[3] % count == 0])
    return convolve(n, x, groups * n.extent(0.5), any_window(n, x), groups)


@recipe("i8 i16 f32", "u8")
def depthwise_convolution(n: Network, x: Tensor) -> Tensor:
    return convolve_depthwise(n, x, any_window(n, x), n.pick(1, 1, 2, 3))


@recipe("i8 i16 f32", "u8")
def transposed_convolution(n: Network, x: Tensor) -> Tensor:
    size, strides = (n.between(1, 5), n.between(1, 5)), (n.between(1, 3), n.between(1, 4))
    return convolve_transposed(n, x, Window(size, strides, padding=n.pick("SAME", "VALID")))


@recipe("i8 i16 f32", "u8")
def fully_connected(n: Network, x: Tensor) -> Tensor:
    keeps, filters = n.one_in(2), n.extent(3)
    y = n.tensor((*(x.shape[:-1] if keeps else [math.prod(x.shape[:-1])]), filters))
    operands = weights_and_bias(n, x, y, (filters, x.shape[-1]), narrows=True)
    operands += [ABSENT] * (2 - len(operands))
    return n.apply("FULLY_CONNECTED", [x, *operands], y, "FullyConnected", keepNumDims=keeps, **n.any_activation(y))


@recipe("", "i8 i16")
def fully_connected_as_litert(n: Network, x: Tensor) -> Tensor:
    n.options.append("--rounding=litert")
    return fully_connected(n, x)


@recipe("i8", alone=True)
def four_bit_weights(n: Network, x: Tensor) -> Tensor:
    filters, depth = n.extent(), x.shape[3]
    nibbles = n.random.integers(0, 256, (filters * depth + 1) // 2).astype(np.uint8)
    y = n.tensor((math.prod(x.shape[:-1]), filters))
    weights = n.constant(nibbles, 0.1 / math.sqrt(depth) * y.scale / x.scale)
    declared = n.model.graph.tensors[weights.index]
    declared.type, declared.shape = schema.TensorType.INT4, [filters, depth]
    return n.apply("FULLY_CONNECTED", [x, weights, ABSENT], y, "FullyConnected")


def sparse_constant(n: Network, shape: Pair, block: int) -> Tensor:
    """Rows of blocks, of which some are stored."""
    is_stored = n.random.random((shape[0], shape[1] // block)) < 0.5
    is_stored[0, 0] = True
    lists = {"Segments": np.cumsum([0, *is_stored.sum(1)]), "Indices": is_stored.nonzero()[1]}
    compressed = table("DimensionMetadata", format=schema.DimensionType.SPARSE_CSR)
    for name, values in lists.items():
        kind = n.pick("Int32Vector", "Uint16Vector", *["Uint8Vector"] * int(values.max() < 256))
        setattr(compressed, f"array{name}Type", getattr(schema.SparseIndexVector, kind))
        setattr(compressed, f"array{name}", table(kind, values=values.tolist()))
    levels = [table("DimensionMetadata", denseSize=shape[0]), compressed]
    levels += [table("DimensionMetadata", denseSize=block)] * (block > 1)
    constant = n.constant(n.values([is_stored.sum() * block], "float32"))
    declared = n.model.graph.tensors[constant.index]
    declared.shape = list(shape)
    declared.sparsity = table(
        "SparsityParameters", traversalOrder=list(range(len(levels))), blockMap=[1] * (block > 1), dimMetadata=levels
    )
    return constant


@recipe("", "f32")
def sparse_weights(n: Network, x: Tensor) -> Tensor:
    shape = (n.extent(), x.shape[3])
    block = n.pick(*[size for size in (1, 2, 3, 4) if shape[1] % size == 0])
    weights = n.apply("DENSIFY", [sparse_constant(n, shape, block)], n.tensor(shape))
    y = n.tensor((math.prod(x.shape[:-1]), shape[0]))
    return n.apply("FULLY_CONNECTED", [x, weights, ABSENT], y, "FullyConnected")


def convolve_by_expanded(n: Network, x: Tensor, stored: Tensor) -> Tensor:
    weights = n.apply("DEQUANTIZE", [stored], n.tensor(stored.shape))
    bias = n.constant(np.zeros(stored.shape[0], np.float32))
    y = n.tensor((*x.shape[:-1], stored.shape[0]))
    return n.apply("CONV_2D", [x, weights, bias], y, "Conv2D", **Window().convolution_options())


@recipe("", "f32")
def half_weights(n: Network, x: Tensor) -> Tensor:
    halves = n.values((n.extent(), 1, 1, x.shape[3]), "float16") * np.float16(n.pick(1, 1, 1e-5))
    return convolve_by_expanded(n, x, n.constant(halves))


@recipe("", "f32")
def byte_weights(n: Network, x: Tensor) -> Tensor:
    filters = n.extent()
    scales = n.random.uniform(0.001, 0.01, n.pick(1, filters, filters))
    return convolve_by_expanded(n, x, n.constant(n.values((filters, 1, 1, x.shape[3]), "int8"), scales))


@recipe("i8 i16 f32")
def batch_matmul(n: Network, x: Tensor) -> Tensor:
    x = n.any_rank(x, 2)
    turns_left, turns_right = n.one_in(3), n.one_in(2)
    rows, depth = x.shape[-2:][:: -1 if turns_left else 1]
    columns = n.extent(2)
    batch = [n.pick(extent if extent > 1 else 2, 1) for extent in x.shape[:-2]][n.between(0, 1) :]
    right = n.operand((*batch, *((columns, depth) if turns_right else (depth, columns))))
    scale = x.scale * right.scale * math.sqrt(depth) * (30000 if x.type == "int16" else 150)
    y = n.tensor((*np.broadcast_shapes(x.shape[:-2], tuple(batch)), rows, columns), scale)
    return n.apply("BATCH_MATMUL", [x, right], y, "BatchMatMul", adjX=turns_left, adjY=turns_right)


def variable(n: Network, x: Tensor) -> Tensor:
    n.model.graph.tensors[x.index].isVariable = True
    return x


@recipe("i8 i16 f32")
def lstm(n: Network, x: Tensor) -> Tensor:
    is_time_major, units = n.one_in(2), n.extent()
    x = n.reshape(x, x.shape[0], x.shape[1], x.shape[2] * x.shape[3])
    state_shape = (x.shape[1 if is_time_major else 0], units)
    y = n.tensor((*x.shape[:2], units), n.random.uniform(1, 2) * (2**-15 if x.type == "int16" else 2**-7))
    hidden = variable(n, n.like(y, state_shape))
    cell_type = "int16" if is_quantized(x.type) else x.type
    cell = variable(n, n.tensor(state_shape, 2.0 ** -n.between(9, 15), 0, cell_type))

    def weights(depth: int) -> Tensor:
        if x.type == "float32":
            return n.constant(n.values((units, depth), x.type) / np.float32(2 * math.sqrt(depth)))
        return n.constant(n.values((units, depth), "int8"), n.random.uniform(0.005, 0.02) / math.sqrt(depth))

    bias_type = {"int8": "int32", "int16": "int64"}.get(x.type, x.type)
    matrices = [weights(depth) for depth in [x.shape[2]] * 4 + [units] * 4]
    biases = [n.constant(n.values([units], bias_type), x.scale * matrix.scale) for matrix in matrices[:4]]
    operands = [x, *matrices, *[ABSENT] * 3, *biases, ABSENT, ABSENT, hidden, cell, *[ABSENT] * 4]
    options = {
        "fusedActivationFunction": activation("TANH"),
        "cellClip": n.pick(0, 10, 0.7),
        "timeMajor": is_time_major,
    }
    return n.apply("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, y, "UnidirectionalSequenceLSTM", **options)


def svdf(memory_type: str, n: Network, x: Tensor) -> Tensor:
    x = n.reshape(x, math.prod(x.shape[:2]), math.prod(x.shape[2:]))
    (batch, depth), units, rank, length = x.shape, n.extent(), n.between(1, 3), n.between(1, 4)
    filters = n.constant(n.values((units * rank, depth), x.type), n.any_scale(x.type))
    weights = n.constant(n.values((units * rank, length), memory_type), n.any_scale(memory_type))
    step = x.scale * filters.scale * math.sqrt(depth) * (1 if memory_type == "int16" else 150)
    memory = variable(n, n.tensor((batch, units * rank * length), step, element=memory_type))
    sum_scale = memory.scale * weights.scale
    bias = n.constant(n.values([units], "int32" if is_quantized(x.type) else x.type), sum_scale)
    y = n.tensor((batch, units), sum_scale * (6e6 if memory_type == "int16" else 150))
    options = {"rank": rank, "fusedActivationFunction": activation(n.pick("NONE", "RELU"))}
    return n.apply("SVDF", [x, filters, weights, bias, memory], y, "SVDF", **options)


add_recipes("svdf", partial(svdf, "float32"), "f32", alone=True)
add_recipes("svdf", partial(svdf, "int16"), "i8")
add_recipes("svdf_of_bytes", partial(svdf, "int8"), "i8")


@recipe("i8 i16 i32 f32", alone=True)
def resource_variable(n: Network, x: Tensor) -> Tensor:
    """Keeps the last rows of a stream, as a wake-word model does."""

    def handle() -> Tensor:
        return n.apply("VAR_HANDLE", [], n.tensor((), element="resource"), "VarHandle", container="", sharedName="rows")

    kept_shape = (x.shape[0], n.extent(), *x.shape[2:])
    main, n.model.graph = n.model.graph, table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
    first = n.constant(n.values(kept_shape, x.type), x.scale, x.zero_point)
    n.apply_for("ASSIGN_VARIABLE", [handle(), first], [], "AssignVariable")
    n.model.other_graphs.append(n.model.graph)
    n.model.graph = main

    n.apply_for("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
    rows = handle()
    kept = n.apply("READ_VARIABLE", [rows], n.like(x, kept_shape))
    y = n.like(x, (x.shape[0], kept_shape[1] + x.shape[1], *x.shape[2:]))
    n.apply("CONCATENATION", [kept, x], y, "Concatenation", axis=1)
    last = n.apply("SLICE", [y, n.integers([0, x.shape[1], 0, 0]), n.integers(kept_shape)], n.like(x, kept_shape))
    n.apply_for("ASSIGN_VARIABLE", [rows, last], [], "AssignVariable")
    return y
