"""Has Vela compile models in many ways, and checks that each result, emulated, gives what the original does.

A folder holds model.tflite and perhaps files that an older Vela made of it. One that also holds inputs and known
outputs is run with npu-run. Any other is held to the reference, by npu-check.
"""

import argparse
import itertools
import multiprocessing
import os
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from against_vela import CPUS, payloads_in
from ethosu.vela import vela
from inexact import is_known

Setting = list[str]


def setting(cpu: str, *more: str) -> Setting:
    return ["--accelerator-config", cpu, *more]


def in_memory(cpu: str, system: str, mode: str, *more: str) -> Setting:
    return setting(cpu, "--config", "Arm/vela.ini", "--system-config", system, "--memory-mode", mode, *more)


USUAL = [setting(cpu, "--optimise", goal) for cpu, goal in itertools.product(CPUS, ["Size", "Performance"])]
OTHERS = [
    in_memory("ethos-u55-64", "Ethos_U55_Deep_Embedded", "Sram_Only"),
    in_memory("ethos-u65-512", "Ethos_U65_High_End", "Dedicated_Sram", "--arena-cache-size", "20000"),
    in_memory("ethos-u65-256", "Ethos_U65_Embedded", "Shared_Sram"),
    setting("ethos-u55-256", "--cop-format", "COP2", "--separate-io-regions"),
    setting("ethos-u55-128", "--ignore-ops", "ADD,DEPTHWISE_CONV_2D,MAX_POOL_2D"),
]
LEGACY = [
    setting("ethos-u55-32", "--debug-force-legacy-core", "--optimise", "Size"),
    setting("ethos-u65-512", "--debug-force-legacy-core"),
]


def one_for(name: str) -> Setting:
    return (USUAL + OTHERS)[zlib.crc32(name.encode()) % len(USUAL + OTHERS)]


def compile_model(model: Path, options: Setting, folder: Path) -> Path | None:
    """Vela runs in a fork, since it may abort, and takes longer to load than to compile."""

    def compile_quietly() -> None:
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        sys.exit(vela.main([str(model), "--output-dir", str(folder), *options]))

    process = multiprocessing.get_context("fork").Process(target=compile_quietly)
    process.start()
    process.join()
    return next(folder.glob("*.tflite"), None) if process.exitcode == 0 else None


def run(*command: object) -> str:
    """Gives what the command printed, if it failed."""
    words = [str(word) for word in command]
    result = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    return f"{result.stdout}{words[0]} exits with {result.returncode}" if result.returncode != 0 else ""


def find_fault(source: Path, compiled: Path, folder: Path) -> str:
    inputs = [f"--input={path}" for path in sorted(source.glob("input*.npy"))]
    known = sorted(source.glob("output*.npy"))
    check = ["npu-check", source / "model.tflite", "--against", compiled, "--jobs=1", *inputs]
    if not known:
        return run(*check)
    if error := run("npu-run", compiled, "--target=npu", *inputs, *(f"--output={folder / y.name}" for y in known)):
        return error
    if all(np.array_equal(np.load(y), np.load(folder / y.name)) for y in known):
        return ""
    return run(*check) or "npu-run does not give the known outputs"


def judge(source: Path, how: Setting | Path) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compiled = how if isinstance(how, Path) else compile_model(source / "model.tflite", how, folder)
        if compiled is None:
            return "not compiled by Vela"
        if not payloads_in(compiled):
            return "left to the CPU by Vela"
        fault = find_fault(source, compiled, folder)
    if not fault:
        return "exact"
    if "with separate regions for inputs and outputs" in fault:
        return "refused for their separate regions"
    if is_known(source.name, fault):
        return "inexact, as the manual says"
    print(source, *([how] if isinstance(how, Path) else how), f"\n{fault}", flush=True)
    return "FAILED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument(
        "--settings", choices=["usual", "others", "one"], default="usual", help="'one' goes by the name"
    )
    arguments = parser.parse_args()

    outcomes: Counter[str] = Counter()
    for source in arguments.folders:
        ways = {
            "usual": [*USUAL, *sorted(source.glob("vela-*.tflite"))],
            "others": OTHERS + LEGACY,
            "one": [one_for(source.name)],
        }
        outcomes.update(judge(source, how) for how in ways[arguments.settings])
    print(", ".join(f"{count} {what}" for what, count in outcomes.items()))
    return int(outcomes["FAILED"] > 0 or outcomes["exact"] == 0)


if __name__ == "__main__":
    sys.exit(main())
