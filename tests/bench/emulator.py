"""Times the emulator on pulse-256, with and without its sanitizer, beside XNNPACK and LiteRT's reference kernels.

Figures are milliseconds for a sample: alone, on one core, and in a sanitized batch, on one core and on all. The peers
have one core. All take turns for several rounds, and each keeps its best median. The means are over the models of a
million multiply-adds or more that LiteRT can run.
"""

import argparse
import math
import os
import statistics
import tempfile
from pathlib import Path

from ai_edge_litert.interpreter import OpResolverType
from cpu_peers import SECONDS_PER_ROUND, median_seconds, start_litert
from workload import Workload, read_workload, time_npu_run

ROUNDS = 5
BATCH = 32
CORES = len(os.sched_getaffinity(0))
OURS = {
    "plain": (1, ["--no-sanitize", "--threads", "1"]),
    "sanitized": (1, ["--threads", "1"]),
    "batch": (BATCH, ["--threads", "1"]),
    f"batch x{CORES}": (BATCH, ["--threads", str(CORES)]),
}
PEERS = {"XNNPACK": OpResolverType.AUTO, "reference": OpResolverType.BUILTIN_REF}
RATIOS = [("plain", "XNNPACK"), ("reference", "sanitized"), ("reference", "batch")]


def time_all(work: Workload, folder: Path) -> dict[str, float]:
    """The seconds for each column, which are infinite where LiteRT cannot run the model."""

    def time_ours(samples: int, options: list[str], repeats: int) -> float:
        return time_npu_run(work, ["--target", "npu", *options], math.ceil(repeats / samples), folder, samples)

    repeats = max(5, int(SECONDS_PER_ROUND / time_ours(*OURS["plain"], 1)))
    peers = {name: start_litert(work.path, work.inputs, 1, experimental_op_resolver_type=PEERS[name]) for name in PEERS}
    rounds = [
        {name: time_ours(*way, repeats) for name, way in OURS.items()}
        | {
            name: median_seconds(peer.run) - median_seconds(peer.call) if peer else math.inf
            for name, peer in peers.items()
        }
        for _ in range(ROUNDS)
    ]
    return {name: min(times[name] for times in rounds) for name in rounds[0]}


def print_row(name: str, milliseconds: list[float], ratios: list[float]) -> None:
    times = "".join(f"{value:>14.3f}" if math.isfinite(value) else f"{'-':>14}" for value in milliseconds)
    print(f"{name:<28}{times}{''.join(f'{ratio:>20.2f}x' for ratio in ratios)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    titles = "".join(f"{name:>14}" for name in OURS | PEERS) + "".join(f"{'/'.join(pair):>21}" for pair in RATIOS)
    models = parser.parse_args().models
    print(f"{'model':<28}{titles}")
    counted = []
    for work in map(read_workload, models):
        with tempfile.TemporaryDirectory() as folder:
            times = time_all(work, Path(folder))
        has_peers = all(map(math.isfinite, times.values()))
        row = [seconds * 1e3 for seconds in times.values()], [times[a] / times[b] for a, b in RATIOS if has_peers]
        print_row(work.name, *row)
        if work.multiply_adds >= 1e6 and has_peers:
            counted.append(row)
    if counted:
        means = [list(map(statistics.geometric_mean, zip(*part, strict=True))) for part in zip(*counted, strict=True)]
        print_row(f"geometric mean of {len(counted)}", *means)


if __name__ == "__main__":
    main()
