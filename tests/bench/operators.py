"""Times models on every target, beside XNNPACK, to show where one kind of operator lags. Times are in microseconds."""

import argparse
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

from cpu_peers import median_seconds, start_litert
from workload import Workload, read_workload, time_npu_run

REPEATS = {"reference": 1, "npu": 3, "highway": 21, "cuda": 21}


def time_compiling(work: Workload, folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["npu-cc", work.path, "-o", folder / "model.elf"], check=True)
    return time.perf_counter() - start


def time_peer(work: Workload) -> float:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # LiteRT greets each new process there.
    peer = start_litert(work.path, work.inputs, threads=1)
    return median_seconds(peer.run) - median_seconds(peer.call) if peer else math.nan


def time_peer_apart(work: Workload) -> float:
    """XNNPACK crashes on some shapes, which must not end the run."""
    with ProcessPoolExecutor(max_workers=1) as child:
        try:
            return child.submit(time_peer, work).result()
        except BrokenProcessPool:
            return math.nan


def measure(work: Workload, targets: list[str], folder: Path) -> list[float]:
    seconds, figures = [], [math.nan, math.nan]
    for target in targets:
        seconds.append(time_npu_run(work, ["--target", target, "--threads", "1"], REPEATS[target], folder))
        if target == "npu":
            report = json.loads((folder / "report.json").read_text())
            figures = [report["cycles"], report["code_bytes"]]
    seconds += [time_peer_apart(work), time_compiling(work, folder)]
    return [1e6 * each for each in seconds] + figures


def summarize(size: str, speed_ups: dict[str, float]) -> str:
    slowest = sorted(speed_ups, key=speed_ups.__getitem__)[:5]
    return (
        f"{size}: highway is {statistics.geometric_mean(speed_ups.values()):.2f}x XNNPACK, and faster on "
        f"{sum(each > 1 for each in speed_ups.values())} of {len(speed_ups)}. Least: "
        + ", ".join(f"{name} {speed_ups[name]:.2f}x" for name in slowest)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", default="reference,npu,highway")
    parser.add_argument("models", nargs="+", type=Path)
    options = parser.parse_args()
    targets = options.targets.split(",")
    print(f"{'':36}", *(f"{title:>11}" for title in [*targets, "XNNPACK", "npu-cc", "cycles", "code bytes"]))
    speed_ups: dict[str, dict[str, float]] = defaultdict(dict)
    for work in map(read_workload, options.models):
        with tempfile.TemporaryDirectory() as folder:
            cells = measure(work, targets, Path(folder))
        name = f"{work.path.parent.name}/{work.name}"
        print(f"{name:36}", *(f"{cell:11.{0 if cell >= 100 else 1}f}" for cell in cells), flush=True)
        if "highway" in targets and cells[len(targets)] > 0:
            speed_ups[work.path.parent.name][work.name] = cells[len(targets)] / cells[targets.index("highway")]
    for size, by_name in speed_ups.items():
        print(summarize(size, by_name))


if __name__ == "__main__":
    main()
