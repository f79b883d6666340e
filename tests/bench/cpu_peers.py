"""The CPU runtimes that we are timed beside, each made ready to run one sample.

Each `start_` function gives nothing where its peer cannot run the model.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx.parser
import onnxruntime
import openvino
from ai_edge_litert.interpreter import Interpreter

SECONDS_PER_ROUND = 0.05


@dataclass
class Peer:
    run: Callable[[], object]
    call: Callable[[], object]  # Goes the same way into the peer, with next to nothing to do there.


def median_seconds(action: Callable[[], object]) -> float:
    times: list[float] = []
    end = time.perf_counter() + SECONDS_PER_ROUND
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def start_litert(model: Path, inputs: list[Any], threads: int, **options: Any) -> Peer | None:
    """Without options, it uses XNNPACK."""
    try:
        interpreter = Interpreter(model_path=str(model), num_threads=threads, **options)
        interpreter.allocate_tensors()
    except (ValueError, RuntimeError):
        return None
    for port, values in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], values)
    try:
        interpreter.invoke()  # Some models are refused only when they run.
    except RuntimeError:
        return None
    return Peer(interpreter.invoke, interpreter.reset_all_variables)


def start_openvino(model: Path, inputs: list[Any], threads: int) -> Peer | None:
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    number = openvino.opset13.parameter([1], np.float32)
    trivial = openvino.Model([openvino.opset13.relu(number)], [number])
    core = openvino.Core()
    try:
        request = core.compile_model(str(model), "CPU", settings).create_infer_request()
        request.infer(inputs)
    except RuntimeError:
        return None
    return Peer(request.infer, core.compile_model(trivial, "CPU", settings).create_infer_request().infer)


def bind_session(model: str | bytes, inputs: list[Any], threads: int) -> Callable[[], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    binding = session.io_binding()
    for port, values in zip(session.get_inputs(), inputs, strict=True):
        binding.bind_cpu_input(port.name, values)
    for port in session.get_outputs():
        binding.bind_output(port.name)
    session.run_with_iobinding(binding)
    return lambda: session.run_with_iobinding(binding)


def start_onnx_runtime(converted: Path, inputs: list[Any], threads: int) -> Peer | None:
    trivial = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> trivial (float[1] x) => (float[1] y) { y = Relu(x) }'
    )
    try:
        run = bind_session(str(converted), inputs, threads)
    except Exception:  # Its errors have no common type.
        return None
    return Peer(run, bind_session(trivial.SerializeToString(), [np.zeros(1, np.float32)], 1))
