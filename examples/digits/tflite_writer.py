"""Writes TFLite models without TensorFlow, and runs them on TFLite Micro."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from tflite_micro.python.tflite_micro import runtime

Array = NDArray[Any]


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: tuple[int, ...]
    scale: float
    zero_point: int
    type: str = "int8"


def table(name: str, /, **fields: object) -> Any:
    """A table of the TFLite schema, such as `table("AddOptions", fusedActivationFunction=1)`."""
    result = getattr(schema, name + "T")()
    for field, value in fields.items():
        if not hasattr(result, field):
            raise AttributeError(f"{name} has no field {field}")
        setattr(result, field, value)
    return result


def activation(name: str) -> int:
    return int(getattr(schema.ActivationFunctionType, name))


def sliding(padding: str, strides: Sequence[int]) -> dict[str, object]:
    """The options that all operators with a window share."""
    return {"padding": getattr(schema.Padding, padding), "strideH": strides[0], "strideW": strides[1]}


class Model:
    def __init__(self) -> None:
        self.graph = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.other_graphs: list[Any] = []
        self.buffers = [table("Buffer")]
        self.codes: list[tuple[int, str | None]] = []

    def tensor(self, name: str, shape: Sequence[int], scale: float, zero_point: int, element: str = "int8") -> Tensor:
        """For an operator to make. With a scale of 0, it is not quantized."""
        quantization = table("QuantizationParameters", scale=[scale], zeroPoint=[zero_point]) if scale else None
        code = getattr(schema.TensorType, element.upper())
        self.graph.tensors.append(table("Tensor", name=name, shape=list(shape), type=code, quantization=quantization))
        return Tensor(len(self.graph.tensors) - 1, tuple(shape), float(np.float32(scale)), zero_point, element)

    def input(self, name: str, shape: Sequence[int], scale: float, zero_point: int) -> Tensor:
        tensor = self.tensor(name, shape, scale, zero_point)
        self.graph.inputs.append(tensor.index)
        return tensor

    def constant(self, name: str, values: Array, scales: Array, axis: int = 0, zero_point: int = 0) -> Tensor:
        """With one scale, or one for each index along `axis`."""
        tensor = self.tensor(name, values.shape, scales[0], zero_point, values.dtype.name)
        stored = self.graph.tensors[-1]
        if len(scales) > 1:
            stored.quantization = table(
                "QuantizationParameters",
                scale=list(scales),
                zeroPoint=[zero_point] * len(scales),
                quantizedDimension=axis,
            )
        stored.buffer = len(self.buffers)
        self.buffers.append(table("Buffer", data=np.frombuffer(values.tobytes(), np.uint8)))
        return tensor

    def operator(self, kind: str, inputs: Sequence[Tensor], result: Tensor, options: Any = None) -> Tensor:
        """A kind that is not one of TFLite's own is a custom operator's code."""
        builtin = getattr(schema.BuiltinOperator, kind, None)
        code = (schema.BuiltinOperator.CUSTOM, kind) if builtin is None else (builtin, None)
        if code not in self.codes:
            self.codes.append(code)
        operands = [tensor.index for tensor in inputs]
        operator = table("Operator", opcodeIndex=self.codes.index(code), inputs=operands, outputs=[result.index])
        if options is not None:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
            operator.builtinOptions = options
        self.graph.operators.append(operator)
        return result

    def serialize(self, outputs: Sequence[Tensor]) -> bytes:
        self.graph.outputs = [tensor.index for tensor in outputs]
        codes = [
            table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127), customCode=custom)
            for code, custom in self.codes
        ]
        graphs = [self.graph, *self.other_graphs]
        model = table("Model", version=3, operatorCodes=codes, subgraphs=graphs, buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def run_tflite_micro(model: bytes, inputs: Sequence[Array]) -> list[Array]:
    """The first dimension of every array, in and out, counts samples."""
    interpreter = runtime.Interpreter.from_bytes(model, arena_size=1 << 22)
    output_count = schema.Model.GetRootAs(model).Subgraphs(0).OutputsLength()
    samples = []
    for sample in zip(*inputs, strict=True):
        for index, array in enumerate(sample):
            interpreter.set_input(array, index)
        interpreter.invoke()
        samples.append([interpreter.get_output(index).copy() for index in range(output_count)])
    return [np.stack(outputs) for outputs in zip(*samples, strict=True)]


def save_with_answers(folder: Path, model: bytes, inputs: Sequence[Array]) -> None:
    """Writes model.tflite, input0.npy and so on, and TFLite Micro's answers as output0.npy and so on."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.tflite").write_bytes(model)
    for kind, arrays in (("input", inputs), ("output", run_tflite_micro(model, inputs))):
        for index, array in enumerate(arrays):
            np.save(folder / f"{kind}{index}.npy", array)
