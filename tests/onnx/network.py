"""Builds an ONNX model node by node. ONNX Runtime computes each result at once, so later nodes can see its shape."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper
from toolchain import Array, declare, run_oracle


@dataclass
class Tensor:
    name: str
    value: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.value.shape)


class Network:
    def __init__(self, seed: int, opset: int) -> None:
        self.random = np.random.default_rng(seed)
        self.opset = opset
        self.inputs: dict[str, Array] = {}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def noise(self, *shape: int) -> Array:
        return np.asarray(self.random.normal(size=shape), np.float32)

    def input(self, *shape: int) -> Tensor:
        tensor = Tensor(f"x{len(self.inputs)}", self.noise(*shape))
        self.inputs[tensor.name] = tensor.value
        return tensor

    def op(self, kind: str, *operands: Any, **attributes: Any) -> Tensor:
        return self.several(1, kind, *operands, **attributes)[0]

    def several(self, count: int, kind: str, *operands: Any, **attributes: Any) -> list[Tensor]:
        """An operand that is no tensor becomes a constant, and None leaves one out."""
        tensors = [self.to_tensor(operand) for operand in operands]
        domain, _, kind = kind.rpartition(".")
        names = [f"{kind}{len(self.nodes)}" + (f".{i}" if i else "") for i in range(count)]
        node = helper.make_node(
            kind, [x.name if x else "" for x in tensors], names, domain=domain or None, **attributes
        )
        given = {x.name: x.value for x in tensors if x}
        values = run_oracle(self.make_model([node], given, [onnx.ValueInfoProto(name=name) for name in names]), given)
        self.nodes.append(node)
        return [Tensor(name, value) for name, value in zip(names, values, strict=True)]

    def to_tensor(self, operand: Any) -> Tensor | None:
        if operand is None or isinstance(operand, Tensor):
            return operand
        value = np.asarray(operand)
        tensor = Tensor(f"c{len(self.constants)}", value.astype(np.float32) if value.dtype == np.float64 else value)
        self.constants.append(onnx.numpy_helper.from_array(tensor.value, tensor.name))
        return tensor

    def model(self, outputs: list[Tensor]) -> onnx.ModelProto:
        model = self.make_model(self.nodes, self.inputs, [declare(x.name, x.value) for x in outputs])
        model.graph.initializer.extend(self.constants)
        return model

    def make_model(
        self, nodes: list[onnx.NodeProto], inputs: dict[str, Array], outputs: list[onnx.ValueInfoProto]
    ) -> onnx.ModelProto:
        graph = helper.make_graph(nodes, "network", [declare(name, value) for name, value in inputs.items()], outputs)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)
