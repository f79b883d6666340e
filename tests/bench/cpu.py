"""Times the highway target beside XNNPACK (in LiteRT), OpenVINO and ONNX Runtime, on one sample and equal threads.

They take turns for several rounds, and each keeps its best median, so that a busy moment harms none. What it costs to
call a peer from Python is taken off its time. The means are over the models of a million multiply-adds or more.
"""

import argparse
import math
import statistics
import tempfile
import time
from pathlib import Path

from cpu_peers import SECONDS_PER_ROUND, Peer, median_seconds, start_litert, start_onnx_runtime, start_openvino
from to_onnx import converted_path
from workload import Workload, read_workload, time_npu_run

ROUNDS = 7
SPIN_SECONDS = 0.1  # A peer's idle threads spin for a while, which would take a core from the next.
COLUMNS = ["ours, us", "XNNPACK", "OpenVINO", "ONNX Runtime"]


def time_peer(peer: Peer | None, threads: int) -> float:
    if not peer:
        return math.inf
    seconds = median_seconds(peer.run)
    time.sleep(SPIN_SECONDS * (threads > 1))
    return seconds


def time_all(work: Workload, threads: int, converted: Path, folder: Path) -> list[float]:
    """The seconds for each column, which are infinite where a peer cannot run the model."""
    options = ["--target", "highway", "--threads", str(threads)]
    repeats = max(5, int(SECONDS_PER_ROUND / time_npu_run(work, options, 5, folder)))
    peers = [
        start_litert(work.path, work.inputs, threads),
        start_openvino(work.path, work.inputs, threads),
        start_onnx_runtime(converted_path(work.path, converted), work.inputs, threads),
    ]
    rounds = [
        [time_npu_run(work, options, repeats, folder)] + [time_peer(peer, threads) for peer in peers]
        for _ in range(ROUNDS)
    ]
    overheads = [0.0] + [median_seconds(peer.call) if peer else 0.0 for peer in peers]
    return [min(times) - overhead for *times, overhead in zip(*rounds, overheads, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--converted", type=Path, default=Path("build/bench/onnx"), help="the folder of to_onnx.py")
    parser.add_argument("--peak", type=float, nargs=2, help="a core's multiply-adds a second, in int8 and float32")
    parser.add_argument("models", nargs="+", type=Path)
    options = parser.parse_args()
    ratios: dict[str, list[float]] = {}
    print(f"{'model':<28}{''.join(f'{title:>14}' for title in COLUMNS)}{'speed-up':>10}{'of peak':>9}")
    for work in map(read_workload, options.models):
        with tempfile.TemporaryDirectory() as folder:
            times = time_all(work, options.threads, options.converted, Path(folder))
        ratio = min(times[1:]) / times[0]
        row = "".join(f"{seconds * 1e6:>14.2f}" if math.isfinite(seconds) else f"{'-':>14}" for seconds in times)
        row += f"{ratio:>9.2f}x" if math.isfinite(ratio) else f"{'-':>10}"
        if options.peak:
            row += f"{work.multiply_adds / times[0] / options.peak[work.is_float] / options.threads:>9.0%}"
        print(f"{work.name:<28}{row}", flush=True)
        if work.multiply_adds >= 1e6 and math.isfinite(ratio):
            ratios.setdefault("float" if work.is_float else "integer", []).append(ratio)
    for kind, group in ratios.items():
        print(f"{f'geometric mean of {len(group)} {kind} models':<84}{statistics.geometric_mean(group):>9.2f}x")


if __name__ == "__main__":
    main()
