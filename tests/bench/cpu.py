"""Times the highway target beside XNNPACK (in LiteRT) and OpenVINO, on one sample and equal threads.

They take turns for several rounds, and each keeps its best median, so that a busy moment harms none. What it costs to
call a peer from Python is taken off its time.
"""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import openvino
from ai_edge_litert.interpreter import Interpreter

ROUNDS = 7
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


def make_inputs(interpreter: Interpreter) -> list[Any]:
    random = np.random.default_rng(1)
    return [random.integers(-128, 128, port["shape"]).astype(port["dtype"]) for port in interpreter.get_input_details()]


def start_xnnpack(interpreter: Interpreter, inputs: list[Any]) -> Peer:
    for port, values in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], values)
    return Peer(interpreter.invoke, interpreter.reset_all_variables)


def start_openvino(model: Path, inputs: list[Any], threads: int) -> Peer | None:
    """Nothing if OpenVINO cannot run the model."""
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


def our_command(model: Path, inputs: list[Any], outputs: int, threads: int, folder: Path) -> list[str]:
    command = ["npu-run", str(model), "--target", "highway", "--threads", str(threads)]
    for number, values in enumerate(inputs):
        np.save(folder / f"input{number}.npy", values)
        command += ["--input", str(folder / f"input{number}.npy")]
    for number in range(outputs):
        command += ["--output", str(folder / f"output{number}.npy")]
    return command


def time_ours(command: list[str], repeats: int, report: Path) -> float:
    if subprocess.run([*command, "--repeat", str(repeats), "--report", str(report)], check=False).returncode != 0:
        raise SystemExit(f"cpu.py: npu-run failed on {command[1]}")
    return float(json.loads(report.read_text())["seconds_per_sample"])


def time_all(model: Path, interpreter: Interpreter, threads: int, folder: Path) -> list[float]:
    """Ours, XNNPACK's and OpenVINO's seconds, which are infinite if it cannot run the model."""
    interpreter.allocate_tensors()
    inputs = make_inputs(interpreter)
    command = our_command(model, inputs, len(interpreter.get_output_details()), threads, folder)
    peers = [start_xnnpack(interpreter, inputs), start_openvino(model, inputs, threads)]
    repeats = max(5, int(SECONDS_PER_ROUND / time_ours(command, 5, folder / "report.json")))
    rounds = [
        [time_ours(command, repeats, folder / "report.json")]
        + [median_seconds(peer.run) if peer else math.inf for peer in peers]
        for _ in range(ROUNDS)
    ]
    overheads = [0.0] + [median_seconds(peer.call) if peer else 0.0 for peer in peers]
    return [min(times) - overhead for *times, overhead in zip(*rounds, overheads, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("models", nargs="+", type=Path)
    options = parser.parse_args()
    ratios = []
    print(f"{'model':<28}{'ours, us':>14}{'XNNPACK, us':>14}{'OpenVINO, us':>14}{'speed-up':>10}")
    for model in options.models:
        name = "/".join(model.parts[-3:-1]) if model.stem == "model" else model.stem
        try:
            interpreter = Interpreter(model_path=str(model), num_threads=options.threads)
        except ValueError:
            print(f"{name:<28}skipped: LiteRT cannot read it")
            continue
        with tempfile.TemporaryDirectory() as folder:
            times = time_all(model, interpreter, options.threads, Path(folder))
        ratios.append(min(times[1:]) / times[0])
        cells = "".join(f"{seconds * 1e6:>14.2f}" if math.isfinite(seconds) else f"{'-':>14}" for seconds in times)
        print(f"{name:<28}{cells}{ratios[-1]:>9.2f}x", flush=True)
    print(f"{'geometric mean':<70}{statistics.geometric_mean(ratios):>9.2f}x")


if __name__ == "__main__":
    main()
