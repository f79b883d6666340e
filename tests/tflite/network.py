"""Builds TFLite models with seeded shapes, scales and weights, such that results spread over their type."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from tflite_writer import Array, Model, Tensor, activation, table

T = TypeVar("T")
Shape = Sequence[int] | Array

ABSENT = Tensor(-1, (), 0, 0)  # An operand that is left out.
SAMPLES = 3


def is_quantized(element: str) -> bool:
    return element in ("int8", "uint8", "int16")


class Network:
    def __init__(self, seed: int, element: str, oracle: str, size: int = 12) -> None:
        """`oracle` is "micro" or "litert", and `size` bounds the extents."""
        self.random = np.random.default_rng(seed)
        self.element = element
        self.oracle = oracle
        self.size = size
        self.options: list[str] = []  # For npu-check.
        self.model = Model()
        self.samples: dict[Tensor, Array] = {}  # For each input.
        self.outputs: list[Tensor] = []

    def pick(self, *choices: T) -> T:
        return choices[int(self.random.integers(len(choices)))]

    def between(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high + 1))

    def one_in(self, count: int) -> bool:
        return self.between(1, count) == 1

    def extent(self, factor: float = 1) -> int:
        return self.between(1, math.ceil(self.size * factor))

    def any_image(self) -> Shape:
        return self.pick(1, 1, 2, 3), self.extent(), self.extent(), self.extent(self.pick(0.3, 1, 3))

    def any_axis(self, rank: int) -> int:
        return self.between(-rank, rank - 1)

    def any_gain(self) -> float:
        """How much larger results are than would fill their type."""
        return 2.0 ** self.pick(*[0] * 12, -20, -14, -7, 3, 6, 10)

    def any_activation(self, y: Tensor) -> dict[str, object]:
        kind = self.pick("NONE", "NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1")
        is_too_fine = 0 < y.scale < 2**-28  # TFLite Micro refuses a bound of more steps than 32 bits hold.
        return {"fusedActivationFunction": activation("RELU" if is_too_fine and kind != "NONE" else kind)}

    def any_scale(self, element: str) -> float:
        """Round numbers put many results on ties."""
        scale = self.pick(self.random.uniform(0.01, 0.1), self.between(1, 10) / 100, 2.0 ** -self.between(3, 7))
        return scale / (256 if element == "int16" else 1) if is_quantized(element) else 0

    def any_zero_point(self, element: str) -> int:
        if element not in ("int8", "uint8"):
            return 0
        return int(np.clip(self.random.normal(-20, 80), -128, 127)) + (128 if element == "uint8" else 0)

    def values(self, shape: Shape, element: str) -> Array:
        if element.startswith("float"):
            return self.random.normal(0, 2, shape).astype(element)
        if not is_quantized(element):
            return self.random.integers(-1000, 1000, shape).astype(element)
        return self.random.integers(np.iinfo(element).min, np.iinfo(element).max + 1, shape).astype(element)

    def tensor(self, shape: Shape, scale: float | None = None, zero: int | None = None, element: str = "") -> Tensor:
        """What is not given is random, and what does not suit the type is dropped."""
        element = element or self.element
        scale = self.any_scale(element) if scale is None else scale * is_quantized(element)
        zero = self.any_zero_point(element) if zero is None else zero
        return self.model.tensor(f"t{len(self.model.graph.tensors)}", [int(n) for n in shape], scale, zero, element)

    def like(self, x: Tensor, shape: Shape) -> Tensor:
        return self.tensor(shape, x.scale, x.zero_point, x.type)

    def feed(self, x: Tensor, samples: Array | None = None) -> Tensor:
        """Makes `x` an input, or replaces its samples."""
        if x not in self.samples:
            self.model.graph.inputs.append(x.index)
        self.samples[x] = self.values((SAMPLES, *x.shape), x.type) if samples is None else samples.astype(x.type)
        return x

    def input(self, *shape: int) -> Tensor:
        return self.feed(self.tensor(shape))

    def constant(self, values: Array, scales: Any = 0.0, zero: int = 0, axis: int = 0) -> Tensor:
        return self.model.constant(f"c{len(self.model.graph.tensors)}", values, np.atleast_1d(scales), axis, zero)

    def integers(self, values: Any, element: str = "int32") -> Tensor:
        return self.constant(np.array(values, element))

    def operand(self, shape: Shape, like: Tensor | None = None) -> Tensor:
        """An input or a constant."""
        x = self.like(like, shape) if like else self.tensor(shape)
        return self.constant(self.values(shape, x.type), x.scale, x.zero_point) if self.one_in(3) else self.feed(x)

    def apply(self, kind: str, inputs: Sequence[Tensor], y: Tensor, options: str = "", /, **fields: object) -> Tensor:
        return self.model.operator(kind, inputs, y, table(options + "Options", **fields) if options else None)

    def apply_for(
        self, kind: str, inputs: Sequence[Tensor], ys: Sequence[Tensor], options: str, /, **fields: object
    ) -> None:
        """For an operator with several results, or none."""
        self.apply(kind, inputs, ABSENT, options, **fields)
        self.model.graph.operators[-1].outputs = [y.index for y in ys]

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return x if x.shape == shape else self.apply("RESHAPE", [x, self.integers(shape)], self.like(x, shape))

    def any_rank(self, x: Tensor, least: int = 1) -> Tensor:
        """Joins some leading axes."""
        joined = self.between(1, len(x.shape) - least + 1)
        return self.reshape(x, math.prod(x.shape[:joined]), *x.shape[joined:])

    def as_image(self, x: Tensor) -> Tensor:
        shape = (1, 1, 1, 1, *x.shape)
        return self.reshape(x, math.prod(shape[:-3]), *shape[-3:])

    def serialize(self) -> bytes:
        return self.model.serialize(self.outputs)
