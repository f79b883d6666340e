"""What a benchmark needs to know of a TFLite model, and how `npu-run` is timed on it."""

import json
import math
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from tflite.utils import BUILTIN_OPCODE2NAME

NUMPY_TYPES = {0: np.float32, 2: np.int32, 3: np.uint8, 4: np.int64, 7: np.int16, 9: np.int8}


@dataclass
class Workload:
    path: Path
    inputs: list[Any]
    output_count: int
    multiply_adds: int
    is_float: bool

    @property
    def name(self) -> str:
        return "/".join(self.path.parts[-3:-1]) if self.path.stem == "model" else self.path.stem


def count_multiply_adds(kind: str, shapes: list[list[int]], result: list[int]) -> int:
    match kind:
        case "CONV_2D" | "FULLY_CONNECTED":
            return math.prod(result) * math.prod(shapes[1][1:])
        case "DEPTHWISE_CONV_2D":
            return math.prod(result) * math.prod(shapes[1][1:3])
        case "TRANSPOSE_CONV":
            return math.prod(shapes[2][:3]) * math.prod(shapes[1])
        case "BATCH_MATMUL":
            return math.prod(result) * shapes[0][-1]
    return 0


def make_input(shape: list[int], element: int) -> Any:
    """Wide integers may be indices, which LiteRT wants in range."""
    low, high = (0, 2) if element in (tflite.TensorType.INT32, tflite.TensorType.INT64) else (-128, 128)
    return np.random.default_rng(1).integers(low, high, shape).astype(NUMPY_TYPES[element])


def read_workload(path: Path) -> Workload:
    model = tflite.Model.GetRootAs(path.read_bytes())
    graph = model.Subgraphs(0)

    def shape(index: int) -> list[int]:
        return [graph.Tensors(index).Shape(axis) for axis in range(graph.Tensors(index).ShapeLength())]

    multiply_adds, float_multiply_adds = 0, 0
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        kind = BUILTIN_OPCODE2NAME.get(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode(), "")
        if operator.OutputsLength() == 0:
            continue
        operands = [shape(operator.Inputs(i)) for i in range(operator.InputsLength()) if operator.Inputs(i) >= 0]
        count = count_multiply_adds(kind, operands, shape(operator.Outputs(0)))
        multiply_adds += count
        float_multiply_adds += count * (graph.Tensors(operator.Outputs(0)).Type() == tflite.TensorType.FLOAT32)
    inputs = [make_input(shape(i), graph.Tensors(i).Type()) for i in map(graph.Inputs, range(graph.InputsLength()))]
    return Workload(path, inputs, graph.OutputsLength(), multiply_adds, 2 * float_multiply_adds > multiply_adds)


def time_npu_run(work: Workload, options: list[str], repeats: int, folder: Path, samples: int = 1) -> float:
    """The seconds for each sample of a batch."""
    report = folder / "report.json"
    command = ["npu-run", str(work.path), *options, "--repeat", str(repeats), "--report", str(report)]
    for number, values in enumerate(work.inputs):
        np.save(folder / f"input{number}.npy", np.stack([values] * samples))
        command += ["--input", str(folder / f"input{number}.npy")]
    for number in range(work.output_count):
        command += ["--output", str(folder / f"output{number}.npy")]
    if subprocess.run(command, check=False).returncode != 0:
        raise SystemExit(f"npu-run failed on {work.path}")
    return float(json.loads(report.read_text())["seconds_per_sample"])
