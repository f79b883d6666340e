"""Writes a network to a folder with its inputs, its oracle's answers, and the options that npu-check needs for it."""

import multiprocessing
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from network import Network
from tflite_writer import Array, run_tflite_micro


def run_litert(model: bytes, inputs: Sequence[Array]) -> list[Array]:
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    samples = []
    for sample in zip(*inputs, strict=True):
        for details, array in zip(interpreter.get_input_details(), sample, strict=True):
            interpreter.set_tensor(details["index"], np.asarray(array))
        interpreter.invoke()
        samples.append([interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()])
    return [np.stack(outputs) for outputs in zip(*samples, strict=True)]


def write_all(network: Network, folder: Path) -> None:
    model, inputs = network.serialize(), list(network.samples.values())
    (folder / "model.tflite").write_bytes(model)
    outputs = (run_tflite_micro if network.oracle == "micro" else run_litert)(model, inputs)
    outputs = [array.reshape(len(array), *y.shape) for array, y in zip(outputs, network.outputs, strict=True)]
    arguments = ["model.tflite", *network.options]
    for option, kind, arrays in (("input", "input", inputs), ("expect", "output", outputs)):
        for index, array in enumerate(arrays):
            np.save(folder / f"{kind}{index}.npy", array)
            arguments.append(f"--{option}={kind}{index}.npy")
    if network.element == "float32" and outputs[-1].dtype == np.float32:
        arguments.append(f"--atol={1e-4 * max(abs(array).max() for array in outputs):.3g}")
    (folder / "arguments").write_text("\n".join(arguments) + "\n")


def save(network: Network, folder: Path) -> bool:
    """Says whether the oracle gave an answer. It runs in a process of its own, because it may abort."""

    def write() -> None:
        os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT), 2)
        write_all(network, folder)
        (folder / "log").unlink()

    folder.mkdir(parents=True)
    process = multiprocessing.get_context("fork").Process(target=write)
    process.start()
    process.join()
    return process.exitcode == 0
