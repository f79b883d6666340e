"""Runs ONNX models through npu-run, and through ONNX Runtime as their oracle."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

Array = np.ndarray


class Refused(Exception):
    """npu-run gave an error."""


def open_session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    """Without optimisation, ONNX Runtime computes each operator as it is written."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run_oracle(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array]:
    return list(open_session(model).run(None, inputs))


def run(model: onnx.ModelProto, inputs: dict[str, Array], target: str) -> list[Array]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        onnx.save(model, folder / "model.onnx")
        command = ["npu-run", str(folder / "model.onnx"), "--target", target]
        for i, array in enumerate(inputs.values()):
            np.save(folder / f"input{i}.npy", array.astype(np.uint8) if array.dtype == bool else array)
            command.append(f"--input={folder}/input{i}.npy")
        paths = [folder / f"output{i}.npy" for i in range(len(model.graph.output))]
        result = subprocess.run(command + [f"--output={path}" for path in paths], capture_output=True, text=True)
        if result.returncode != 0:
            raise Refused(result.stderr.strip() or f"exit status {result.returncode}")
        return [np.load(path) for path in paths]


def declare(name: str, array: Array) -> onnx.ValueInfoProto:
    return onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
