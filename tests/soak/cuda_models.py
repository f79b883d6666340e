"""Runs models on the GPU in batches of 1, 3 and 1,000, and compares each output with the reference target's.

usage: cuda_models.py FOLDER...    each with model.tflite or model.onnx, and input0.npy, output0.npy and so on
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

BATCHES = (1, 3, 1000)
PERIOD = 3  # The inputs repeat after this many samples, which spares the reference most of a large batch.


def cycle(array: np.ndarray, samples: int) -> np.ndarray:
    return np.take(array[:PERIOD], np.arange(samples) % PERIOD, axis=0, mode="wrap")


def run(folder: Path, target: str, samples: int) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as scratch:
        inputs, outputs = (
            [Path(scratch, f"{kind}{i}.npy") for i, _ in enumerate(folder.glob(f"{kind}*.npy"))]
            for kind in ("input", "output")
        )
        for path in inputs:
            np.save(path, cycle(np.load(folder / path.name), samples))
        files = [f"--input={path}" for path in inputs] + [f"--output={path}" for path in outputs]
        subprocess.run(["npu-run", next(folder.glob("model.*")), f"--target={target}", *files], check=True)
        return [np.load(path) for path in outputs]


def equal(first: list[np.ndarray], second: list[np.ndarray]) -> bool:
    return all(np.array_equal(a, b, equal_nan=True) for a, b in zip(first, second, strict=True))


def wrong_batches(folder: Path) -> list[int]:
    start = run(folder, "reference", 2 * PERIOD)
    has_state = not equal(start, [cycle(array, 2 * PERIOD) for array in start])
    most = max(BATCHES)
    expected = run(folder, "reference", most) if has_state else [cycle(array, most) for array in start]
    return [n for n in BATCHES if not equal(run(folder, "cuda", n), [array[:n] for array in expected])]


def main() -> None:
    folders = [Path(argument) for argument in sys.argv[1:]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = zip(folders, pool.map(wrong_batches, folders), strict=True)
        failures = [f"{folder} differs in batches of {wrong}" for folder, wrong in results if wrong]
    if failures:
        sys.exit("\n".join(failures))
    print(f"{len(folders)} models match the reference in batches of {BATCHES}")


if __name__ == "__main__":
    main()
