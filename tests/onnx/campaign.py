"""Random networks against ONNX Runtime: in floats, and as its quantizer writes them in both of its forms.

Node tests give an operator a plain input. Here each meets whatever order and coding the ones before it have left.
"""

import argparse
import logging
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from network import Network, Tensor
from onnxruntime import quantization
from toolchain import Array, Refused, run
from within_one_step import measure_steps

MAX_ELEMENTS = 4000


class RandomNetwork(Network):
    """Each step takes a tensor and returns another, or None if it does not apply."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed, opset=(13, 17, 22)[seed % 3])
        self.tensors = [self.input(self.between(1, 2), *(self.between(2, 8) for _ in range(self.between(2, 3))))]

    def between(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high + 1))

    def pick(self, *choices: Any) -> Any:
        return choices[self.between(0, len(choices) - 1)]

    def axis(self, x: Tensor) -> int:
        return self.between(-len(x.shape), len(x.shape) - 1)

    def window(self, x: Tensor) -> dict[str, Any]:
        kernel = [self.between(1, min(extent, 3)) for extent in x.shape[2:]]
        pads = {"pads": [self.between(0, taps - 1) for taps in kernel * 2]}
        strides = [self.between(1, taps) for taps in kernel]
        padding = self.pick(pads, pads, {"auto_pad": self.pick("VALID", "SAME_UPPER", "SAME_LOWER")})
        return {"kernel_shape": kernel, "strides": strides, **padding}

    def convolve(self, x: Tensor) -> Tensor | None:
        if len(x.shape) not in (3, 4):
            return None
        window, channels = self.window(x), x.shape[1]
        groups = self.pick(1, 1, *(n for n in range(2, channels + 1) if channels % n == 0))
        each = self.between(1, 4)
        if self.between(0, 3):
            kind, weights = "Conv", self.noise(groups * each, channels // groups, *window["kernel_shape"])
        else:
            kind, weights = "ConvTranspose", self.noise(channels, each, *window["kernel_shape"])
            if "pads" in window:
                window["pads"] = [pad // 2 for pad in window["pads"]]
        # The quantizer fails on the bias of a transposed convolution with groups.
        has_bias = self.between(0, 1) and (kind == "Conv" or groups == 1)
        y = self.op(kind, x, weights / 3, *([self.noise(groups * each)] if has_bias else []), group=groups, **window)
        return self.batch_norm(y) if self.between(0, 1) else y

    def batch_norm(self, x: Tensor) -> Tensor | None:
        if len(x.shape) < 2:
            return None
        scale, bias, mean, variance = self.noise(4, x.shape[1])
        return self.op("BatchNormalization", x, scale, bias, mean, abs(variance) + 0.5)

    def pool(self, x: Tensor) -> Tensor | None:
        if len(x.shape) not in (3, 4, 5):
            return None
        if not self.between(0, 3):
            return self.op(self.pick("GlobalAveragePool", "GlobalMaxPool"), x)
        window = self.window(x)
        if "pads" in window and self.opset >= 22:  # Earlier, ONNX infers other shapes than ONNX Runtime makes.
            window["ceil_mode"] = self.between(0, 1)
        if self.between(0, 1):
            return self.op("MaxPool", x, **window)
        # With both, ONNX Runtime's QLinearAveragePool counts taps that its AveragePool does not.
        counts_padding = 0 if window.get("ceil_mode") else self.between(0, 1)
        return self.op("AveragePool", x, count_include_pad=counts_padding, **window)

    def multiply(self, x: Tensor) -> Tensor | None:
        columns = self.between(1, 6)
        if not self.between(0, 2):
            x = self.op("Flatten", x, axis=self.between(0, len(x.shape)))
            return self.op("Gemm", x, self.noise(columns, x.shape[1]) / 3, self.noise(columns), transB=1)
        if len(x.shape) < 2 or self.between(0, 1):
            return self.op("MatMul", x, self.noise(x.shape[-1], columns) / 3)
        return self.op(
            "MatMul", x, self.op("Transpose", x, perm=[*range(len(x.shape) - 2), *(len(x.shape) - np.array([1, 2]))])
        )

    def combine(self, x: Tensor) -> Tensor | None:
        peers = [y for y in self.tensors if y.shape == x.shape]
        constant = self.noise(*(self.pick(extent, 1) for extent in x.shape[self.between(0, len(x.shape)) :]))
        other = self.pick(constant, self.pick(*peers), self.pick(*peers))
        if isinstance(other, Tensor) and not self.between(0, 2):
            return self.op("Concat", x, other, axis=self.axis(x))
        return self.op(self.pick("Add", "Add", "Mul", "Sub", "Max"), *self.pick((x, other), (other, x)))

    def activate(self, x: Tensor) -> Tensor | None:
        kind = self.pick("Relu", "Relu", "Sigmoid", "Tanh", "LeakyRelu", "Erf", "Clip", "Softmax")
        if kind == "Softmax":
            return self.op(kind, x, axis=self.axis(x))
        return self.op(kind, x, *([-0.5, 2.0] if kind == "Clip" else []))

    def reduce(self, x: Tensor) -> Tensor | None:
        kind, axes, keeps = self.pick("ReduceSum", "ReduceMax", "ReduceMean"), [self.axis(x)], self.between(0, 1)
        if kind == "ReduceSum" or self.opset > 17:
            return self.op(kind, x, axes, keepdims=keeps)
        return self.op(kind, x, axes=axes, keepdims=keeps)

    def transpose(self, x: Tensor) -> Tensor | None:
        return self.op("Transpose", x, perm=self.random.permutation(len(x.shape)))

    def reshape(self, x: Tensor) -> Tensor | None:
        shape = list(x.shape)
        for _ in range(self.between(1, 2)):
            at = self.between(0, len(shape) - 1)
            joined = int(np.prod(shape[at : at + self.between(1, 2)]))
            end = at + (1 if joined == shape[at] else 2)
            first = self.pick(*(n for n in range(1, joined + 1) if joined % n == 0))
            shape[at:end] = self.pick([joined], [first, joined // first])
        return self.op("Reshape", x, shape) if len(shape) <= 6 else None

    def move(self, x: Tensor) -> Tensor | None:
        axis, rank = self.axis(x), len(x.shape)
        extent = x.shape[axis]
        some = [self.between(0, 1) for _ in range(2 * rank)]
        margins = [min(margin, x.shape[i % rank] - 1) for i, margin in enumerate(some)]
        moves: list[Callable[[], Tensor]] = [
            lambda: self.op("Slice", x, [self.between(0, extent - 1)], [99], [axis], [self.between(1, 2)]),
            lambda: self.op("Slice", x, [-1], [-99], [axis], [-self.between(1, 2)]),
            lambda: self.op("Gather", x, self.random.integers(-extent, extent, self.pick((), 3, (2, 2))), axis=axis),
            lambda: self.op("Pad", x, margins, mode=self.pick("constant", "edge", "reflect")),
            lambda: self.op("Tile", x, [1 + repeat for repeat in some[:rank]]),
            lambda: self.op("Resize", x, None, [1.0 + factor for factor in some[:rank]]),
            lambda: self.op("Expand", x, [2, *(2 if size == 1 else 1 for size in x.shape)]),
        ]
        return self.pick(*moves)() if rank < 6 else None

    def grow(self) -> Tensor:
        steps = [self.convolve, self.pool, self.multiply, self.combine, self.activate, self.transpose, self.reshape]
        for _ in range(self.between(3, 12)):
            y = self.pick(*steps, *steps, self.reduce, self.move, self.move, self.batch_norm)(self.tensors[-1])
            if y and y.shape and 0 < y.value.size <= MAX_ELEMENTS and abs(y.value).max() < 100:
                self.tensors.append(y)
        return self.op("Neg", self.tensors[-1])


class OneSample:
    def __init__(self, inputs: dict[str, Array]) -> None:
        self.remaining = [inputs]

    def get_next(self) -> dict[str, Array] | None:
        return self.remaining.pop() if self.remaining else None


def quantize(network: RandomNetwork, model: onnx.ModelProto) -> onnx.ModelProto:
    form = network.pick(quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator)
    signed, unsigned = quantization.QuantType.QInt8, quantization.QuantType.QUInt8
    activations, weights = network.pick((signed, signed), (unsigned, signed), (unsigned, unsigned))
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "model.onnx"
        onnx.save(model, path)
        options = {"per_channel": network.pick(False, True), "activation_type": activations, "weight_type": weights}
        quantization.quantize_static(path, path, OneSample(network.inputs), quant_format=form, **options)
        return onnx.load(path)


def find_fault(seed: int, target: str) -> str | None:
    network = RandomNetwork(seed)
    result = network.grow()
    model = network.model([result])
    (got,) = run(model, network.inputs, target)
    largest = max(abs(x.value).max() for x in network.tensors)
    if got.shape != result.shape or not abs(got - result.value).max() <= 1e-4 * largest:
        return "the floats differ"
    steps = measure_steps(quantize(network, model), network.inputs, target)
    return ", ".join(f"{name} is {far.max()} steps away" for name, far in steps.items() if far.max() > 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--target", default="reference")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    onnxruntime.set_default_logger_severity(3)
    failed = 0
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.models):
        try:
            fault = find_fault(seed, arguments.target)
        except Refused as error:
            fault = str(error)
        if fault:
            print(f"seed {seed}: {fault}", flush=True)
            failed += 1
    print(f"{arguments.target}: {arguments.models - failed} of {arguments.models} models agree")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
