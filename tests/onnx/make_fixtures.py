"""Writes the models under fixtures/, with ONNX Runtime's answers. Between them they hold every supported operator.

To keep the files few, a model's results are flattened and joined into one output, in the order in which they are
listed here. `npu-run --outputs NAME` shows one alone.

With the packages of tests/requirements/onnx.txt:  python tests/onnx/make_fixtures.py
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from network import Network, Tensor
from onnx import TensorProto
from toolchain import declare, run_oracle

FOLDER = Path(__file__).parent / "fixtures"
MS = "com.microsoft."


def constant_graph(value: int) -> onnx.GraphProto:
    node = onnx.helper.make_node("Constant", [], ["chosen"], value_int=value)
    return onnx.helper.make_graph([node], "branch", [], [declare("chosen", np.array(value))])


def elementwise(n: Network) -> list[Tensor]:
    x = n.input(2, 6)
    y, size = n.op("Transpose", n.op("Reshape", x, [6, 2])), n.op("Abs", x)
    whole = n.op("Cast", n.op("Mul", x, 9.0), to=TensorProto.INT32)
    byte = n.op("Cast", whole, to=TensorProto.INT8)
    below, above = n.op("Less", x, y), n.op("Greater", x, 0.0)
    unary = "Ceil Elu Erf Exp Floor Gelu HardSigmoid HardSwish LeakyRelu Mish Neg Relu Selu Sigmoid Sign Softplus"
    return [
        *(n.op(kind, x) for kind in f"{unary} Sin Cos Softsign Swish Tanh ThresholdedRelu {MS}Gelu".split()),
        *(n.op(kind, size) for kind in ("Log", "Sqrt")),
        *(n.op(kind, x, y) for kind in ("Add", "Sub", "Mul", "PRelu")),
        *(n.op(kind, x, y, n.noise(6)) for kind in ("Max", "Min", "Mean", "Sum")),
        *(n.op(kind, whole, np.int32(-3)) for kind in ("Div", "Mod", "Equal", "LessOrEqual", "GreaterOrEqual")),
        *(n.op(kind, below, above) for kind in ("And", "Or", "Xor")),
        *(n.op("Pow", size, exponent) for exponent in (0.5, 1.7, y)),
        n.op("Pow", x, 3.0),
        n.op("Mod", whole, np.int32(4), fmod=1),
        n.op("Mul", byte, np.int8(50)),
        n.op("Reciprocal", n.op("Add", size, 1.0)),
        n.op("Round", n.op("Div", n.op("CastLike", whole, x), 2.0)),
        n.op("Gelu", x, approximate="tanh"),
        n.op("Clip", x, -0.5, 0.25),
        n.op("Clip", x, None, n.op("ReduceMean", x, keepdims=0)),
        n.op("Where", n.op("Not", below), x, y),
        n.op("OneHot", n.op("Cast", n.op("Div", whole, np.int32(5)), to=TensorProto.INT64), 3, [-1.0, 2.0], axis=1),
        n.op("Trilu", x, 1),
        n.op("Trilu", whole, upper=0),
        n.op("If", True, then_branch=constant_graph(3), else_branch=constant_graph(4)),
        n.op("IsNaN", n.op("Sqrt", x)),
        n.op("Cast", whole, to=TensorProto.BOOL),
    ]


def movement(n: Network) -> list[Tensor]:
    x = n.op("Transpose", n.input(1, 2, 4, 4), perm=[0, 3, 1, 2])
    shape = n.op("Shape", x)
    nothing = n.op("Slice", shape, [1], [1])
    flat = n.op("Concat", nothing, n.op("Unsqueeze", n.op("Size", x), [0]), axis=0)
    indices = n.op("ArgMax", x, axis=1)
    return [
        n.op("Reshape", x, flat),
        n.op("Reshape", x, [0, 2, -1]),
        n.op("Flatten", n.op("Dropout", n.op("Identity", x)), axis=2),
        n.op("Squeeze", x),
        n.op("Slice", x, [-1, 1], [-9, 9], [1, 3], [-2, 2]),
        *n.several(2, "Split", x, [1, 3], axis=1),
        n.op("Concat", x, n.op("Neg", x), axis=2),
        *(n.op("Pad", x, [1, -1], None, [3], mode=mode) for mode in ("constant", "edge")),
        *(n.op("Pad", x, [0, 0, 1, 0, 0, 0, 0, 1], mode=mode) for mode in ("reflect", "wrap")),
        n.op("Pad", x, [-1, 2], None, [3], mode="wrap"),
        n.op("Tile", x, [1, 1, 2, 1]),
        n.op("Expand", indices, [2, 1, 2, 1, 1]),
        n.op("Gather", x, indices, axis=3),
        n.op("GatherElements", x, indices, axis=1),
        n.op("GatherND", x, [[0, 3, -1], [0, 1, 0]]),
        n.op("ScatterND", x, [[0, -1], [0, 1]], n.noise(2, 2, 4)),
        *(n.op("DepthToSpace", x, blocksize=2, mode=mode) for mode in ("DCR", "CRD")),
        n.op("SpaceToDepth", x, blocksize=2),
        *(n.op("Resize", x, None, [1, 1, 1.5, 0.6], mode=mode) for mode in ("nearest", "linear", "cubic")),
        n.op("Resize", x, None, None, [1, 4, 3, 3], mode="linear", coordinate_transformation_mode="align_corners"),
        n.op("Resize", x, None, None, [1, 4, 2, 2], mode="linear", antialias=1),
        n.op("ConstantOfShape", n.op("Shape", x, start=-2), value=onnx.numpy_helper.from_array(np.array([7]))),
        n.op("Range", n.op("Constant", value_int=9), n.op("Gather", shape, 2), -3),
    ]


def sums(n: Network) -> list[Tensor]:
    x = n.input(1, 4, 5, 3)
    rows = n.op("Reshape", x, [3, 4, 5])
    matrix = n.op("Flatten", x, axis=2)
    ceil = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [1, 0, 1, 0], "ceil_mode": 1}
    state = n.noise(2, 4, 2)
    reductions = "L1 L2 Max Mean Min Prod Sum SumSquare"
    return [
        n.op("Conv", x, n.noise(2, 2, 2, 2), n.noise(2), group=2, dilations=[2, 1], pads=[1, 0, 0, 1]),
        n.op("Conv", rows, n.noise(2, 4, 2), auto_pad="SAME_LOWER", strides=[2]),
        n.op("ConvTranspose", x, n.noise(4, 1, 3, 2), n.noise(2), group=2, strides=[2, 1], output_padding=[1, 0]),
        n.op("Gemm", matrix, n.noise(2, 4), n.noise(2), alpha=0.5, beta=2.0, transA=1, transB=1),
        n.op("MatMul", rows, n.op("Transpose", rows, perm=[0, 2, 1])),
        n.op("MatMul", x, n.noise(3)),
        n.op("MaxPool", x, **ceil),
        *(n.op("AveragePool", x, count_include_pad=counts, **ceil) for counts in (0, 1)),
        n.op("AveragePool", n.op("Unsqueeze", x, [0]), kernel_shape=[2, 3, 2]),
        *(n.op(kind, x) for kind in ("GlobalAveragePool", "GlobalMaxPool")),
        *(n.op(f"Reduce{kind}", x, [1, -1], keepdims=0) for kind in reductions.split()),
        n.op("ArgMin", n.op("Floor", x), axis=2, select_last_index=1),
        n.op("CumSum", matrix, 1, exclusive=1, reverse=1),
        *(n.op(kind, x, axis=1) for kind in ("Softmax", "LogSoftmax")),
        n.op("BatchNormalization", x, *abs(n.noise(4, 4))),
        *n.several(3, "LayerNormalization", x, n.noise(5, 3), n.noise(5, 3), axis=2),
        n.op("InstanceNormalization", x, *n.noise(2, 4)),
        n.op("GroupNormalization", x, *n.noise(2, 4), num_groups=2),
        n.op("RMSNormalization", x, n.noise(3)),
        *n.several(
            3,
            "LSTM",
            *(rows, n.noise(2, 8, 5), n.noise(2, 8, 2), n.noise(2, 16), np.array([3, 1, 2, 3], np.int32)),
            *(state, -state, n.noise(2, 6)),
            hidden_size=2,
            direction="bidirectional",
            clip=2.5,
            activations=["HardSigmoid", "Tanh", "Softsign", "Sigmoid", "LeakyRelu", "Tanh"],
            activation_alpha=[0.25, 0.1],
            activation_beta=[0.4],
        ),
        n.op("LSTM", rows, n.noise(1, 8, 5), n.noise(1, 8, 2), hidden_size=2, input_forget=1, direction="reverse"),
        *(
            result
            for resets_last in (0, 1)
            for result in n.several(
                2,
                "GRU",
                *(rows, n.noise(2, 6, 5), n.noise(2, 6, 2), n.noise(2, 12), np.array([3, 1, 2, 3], np.int32), state),
                hidden_size=2,
                direction="bidirectional",
                linear_before_reset=resets_last,
            )
        ),
        n.op("RNN", rows, n.noise(1, 2, 5), n.noise(1, 2, 2), n.noise(1, 4), hidden_size=2, activations=["Relu"]),
        n.op("LRN", x, size=3, alpha=0.5, beta=0.6, bias=2.0),
    ]


def opset9(n: Network) -> list[Tensor]:
    x = n.input(1, 2, 3, 2)
    return [
        *(n.op("Upsample", x, [1, 1, 2, 1.5], mode=mode) for mode in ("nearest", "linear")),
        n.op("Slice", x, starts=[1], ends=[9], axes=[2]),
        n.op("Pad", x, pads=[0, 0, 1, 0, 0, 0, 0, 1], value=2.0),
        n.op("Clip", x, min=-0.5),
        n.op("Softmax", x),
        n.op("Unsqueeze", n.op("Squeeze", n.op("ReduceSum", x, axes=[1]), axes=[1]), axes=[3]),
        *n.several(2, "Split", x, axis=2, split=[2, 1]),
    ]


def opset7(n: Network) -> list[Tensor]:
    x = n.op("BatchNormalization", n.input(1, 2, 3, 2), *abs(n.noise(4, 2)), spatial=1)
    return [n.op("Upsample", x, scales=[1.0, 1.0, 2.0, 1.5])]


def quantized(n: Network) -> list[Tensor]:
    floats = n.input(1, 4, 4, 4)
    grid, other, wide = (0.0213, np.uint8(121)), (0.0171, np.uint8(97)), (0.0931, np.uint8(130))
    x = n.op("QuantizeLinear", floats, *grid)
    y = n.op(MS + "QuantizeLinear", n.op("Transpose", floats, perm=[0, 2, 3, 1]), *other)
    rows = n.op("Reshape", x, [16, 4])
    weights = n.random.integers(0, 256, (3, 4, 2, 2), np.uint8)
    matrix, scales, zeros = weights[:, :, 0, 0].T, [0.011, 0.007, 0.009], np.array([128, 120, 133], np.uint8)
    bias = np.array([900, -4000, 77], np.int32)
    dynamic, _, dynamic_zero = n.several(3, "DynamicQuantizeLinear", floats)
    real = n.op("DequantizeLinear", x, *grid)
    return [
        n.op("QLinearConv", x, *grid, weights, scales, np.uint8(128), *wide, bias, pads=[1, 0, 0, 1]),
        n.op(MS + "QLinearConv", x, *grid, weights, 0.01, np.uint8(128), *wide, channels_last=1),
        n.op("QLinearMatMul", rows, *grid, matrix, scales, zeros, *wide),
        n.op(MS + "QGemm", rows, *grid, matrix, scales, zeros, bias, *wide, alpha=0.75),
        n.op("ConvInteger", dynamic, weights, dynamic_zero, np.uint8(128), pads=[1, 1, 0, 0]),
        n.op("MatMulInteger", dynamic, matrix, dynamic_zero, zeros),
        *(n.op(MS + kind, x, *grid, y, *other, *wide) for kind in ("QLinearAdd", "QLinearMul")),
        *(n.op(MS + kind, x, *grid, *other) for kind in ("QLinearSigmoid", "QLinearGlobalAveragePool")),
        n.op(MS + "QLinearLeakyRelu", x, *grid, *other, alpha=0.2),
        n.op(MS + "QLinearAveragePool", x, *grid, *other, kernel_shape=[2, 3], pads=[1, 1, 0, 0], channels_last=1),
        n.op(MS + "QLinearSoftmax", x, *grid, 1 / 256, np.uint8(0), axis=1, opset=13),
        n.op(MS + "QLinearConcat", *other, x, *grid, y, *other, axis=1),
        n.op(MS + "QLinearWhere", n.op("Less", floats, 0.0), x, *grid, y, *other, *wide),
        n.op("QuantizeLinear", n.op("Pad", real, [0, 0, 0, 1] * 2), *grid),
        n.op("QuantizeLinear", n.op(MS + "DequantizeLinear", y, *other), [0.1, 0.2, 0.3, 0.7], axis=2),
        n.op("QuantizeLinear", floats, abs(n.noise(1, 4, 4, 2)), axis=3, block_size=2, output_dtype=TensorProto.INT16),
        n.op("QuantizeLinear", n.op("Mul", floats, 1e30), 0.1, np.int8(-5)),
    ]


def float_network(n: Network) -> list[Tensor]:
    """Channels first throughout, with all that might tempt an importer to transpose."""
    x = n.op("Conv", n.input(1, 3, 6, 6), n.noise(4, 3, 3, 3), n.noise(4), pads=[1] * 4)
    x = n.op("Relu", n.op("BatchNormalization", x, *abs(n.noise(4, 4))))
    gate = n.op("Sigmoid", n.op("Conv", n.op("GlobalAveragePool", x), n.noise(4, 4, 1, 1) / 9))
    x = n.op("MaxPool", n.op("Add", n.op("Mul", x, gate), n.noise(4, 1, 1)), kernel_shape=[2, 2], strides=[2, 2])
    return [n.op("Gemm", n.op("Flatten", x), n.noise(3, 36) / 30, n.noise(3), transB=1)]


def qdq_network(n: Network) -> list[Tensor]:
    """All of it can stay in integers, but for one multiply after each sum."""

    def steps(x: Tensor, scale: float, zero: int) -> Tensor:
        return n.op("DequantizeLinear", n.op("QuantizeLinear", x, scale, np.int8(zero)), scale, np.int8(zero))

    def weights(*shape: int) -> Tensor:
        return n.op("DequantizeLinear", n.random.integers(-127, 128, shape, np.int8), scales[: shape[0]], axis=0)

    scales = np.array([0.004, 0.003, 0.005, 0.002], np.float32)
    bias = n.op("DequantizeLinear", np.array([5000, -700, 31, 9000], np.int32), scales * np.float32(0.023), axis=0)
    x = n.op("Conv", steps(n.input(1, 3, 6, 6), 0.023, 3), weights(4, 3, 3, 3), bias, pads=[1] * 4)
    x = steps(n.op("Clip", x, -3.0, 3.5), 0.031, -9)
    x = steps(n.op("Relu", steps(n.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]), 0.031, -9)), 0.031, -9)
    x = steps(n.op("Mul", x, n.op("Add", n.op("Erf", n.op("Div", x, 1.41421)), 1.0)), 0.029, -128)
    return [n.op("QuantizeLinear", n.op("Gemm", n.op("Flatten", x), weights(3, 36), transB=1), 0.21, np.int8(2))]


def save(build: Callable[[Network], list[Tensor]], opset: int) -> None:
    network = Network(seed=1, opset=opset)
    results = build(network)
    if len(results) > 1:
        parts = [network.op("Reshape", network.op("Cast", x, to=TensorProto.FLOAT), [-1]) for x in results]
        results = [network.op("Concat", *parts, axis=0)]
    model = network.model(results)
    folder = FOLDER / build.__name__
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    np.save(folder / "input0.npy", network.inputs["x0"])
    np.save(folder / "output0.npy", run_oracle(model, network.inputs)[0])


if __name__ == "__main__":
    for family in (elementwise, movement, sums, quantized, float_network, qdq_network):
        save(family, opset=24)
    save(opset7, opset=7)
    save(opset9, opset=9)
