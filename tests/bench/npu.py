"""Measures the NPU back end: cycles against a bound, memory against Vela's, and compile time against Vela's.

Each folder holds model.tflite with inputs and outputs. Every program must give those outputs, under the sanitizer.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CPUS = ("pulse-256", "pulse-1k", "pulse-4k")
SCRATCHPAD_BYTES = 256 << 10
ETHOS_U_BUFFER_BYTES = 48 << 10  # Vela's figure leaves this memory out.
VELA = (
    "vela --accelerator-config ethos-u55-256 --config Arm/vela.ini --system-config Ethos_U55_High_End_Embedded "
    "--memory-mode Shared_Sram --optimise Size"
)
RUNS = 3


@dataclass
class Process:
    seconds: float
    peak_kib: int  # Never less than this script's own, which a new process starts from.
    output: str


def run(command: list[str | Path]) -> Process:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"npu.py: this failed: {' '.join(map(str, command))}")
    return Process(time.perf_counter() - start, usage.ru_maxrss, output)


def fastest(command: list[str | Path]) -> Process:
    return min((run(command) for _ in range(RUNS)), key=lambda process: process.seconds)


def emulate(model: Path, scratch: Path, *options: str) -> dict[str, int]:
    """Returns the cycles, and the bytes of each kind that the report lists."""
    report = run(["npu-cc", model / "model.tflite", "-o", scratch / "model.elf", "--report", *options]).output
    command: list[str | Path] = ["npu-emu", scratch / "model.elf", "--report", scratch / "report.json"]
    answers = sorted(model.glob("output*.npy"))
    command += [f"--input={path}" for path in sorted(model.glob("input*.npy"))]
    run(command + [f"--output={scratch / path.name}" for path in answers])
    if any(path.read_bytes() != (scratch / path.name).read_bytes() for path in answers):
        raise SystemExit(f"npu.py: wrong answers from {model} with {' '.join(options)}")
    sizes = {name: int(size) for name, size in re.findall(r"(\w+) (\d+)", report.splitlines()[-1])}
    return sizes | {"cycles": json.loads((scratch / "report.json").read_text())["cycles"]}


def print_cycles(models: list[Path], bound: Path, scratch: Path) -> None:
    print(f"{'cycles, and over the bound':26}", *(f"{cpu:>15}" for cpu in CPUS))
    ratios: dict[str, list[float]] = {cpu: [] for cpu in CPUS}
    for model in models:
        cells = []
        for cpu in CPUS:
            cycles = emulate(model, scratch, f"-mcpu={cpu}")["cycles"]
            cells.append(f"{cycles:9} {'-':>5}")
            if bound.exists():
                least = json.loads(run([sys.executable, bound, model / "model.tflite", cpu]).output)["cycles"]
                ratios[cpu].append(cycles / least)
                cells[-1] = f"{cycles:9} {cycles / least:5.2f}"
        print(f"{model.name:26}", *cells)
    if not bound.exists():
        print(f"the ratios were skipped: there is no {bound}")
        return
    print(f"{'geometric mean':26}", *(f"{statistics.geometric_mean(ratios[cpu]):15.2f}" for cpu in CPUS))
    print(f"{'worst':26}", *(f"{max(ratios[cpu]):15.2f}" for cpu in CPUS))


def print_memory(velas: dict[Path, Process], scratch: Path) -> None:
    headings = ("Vela + 48K", "scratchpad", "arena", "slowdown", "code", "no limits", "16K + 10%")
    print(f"\n{'bytes, with limits':26}", *(f"{heading:>10}" for heading in headings))
    for model, vela in velas.items():
        sram_kib = re.search(r"Total SRAM used +([\d.]+) KiB", vela.output)
        if not sram_kib:
            print(f"{model.name:26} skipped: Vela puts none of it on the NPU")
            continue
        budget = int(float(sram_kib[1]) * 1024) + ETHOS_U_BUFFER_BYTES
        on_chip = min(budget, SCRATCHPAD_BYTES)
        free = emulate(model, scratch)
        tight = emulate(model, scratch, f"--scratchpad-limit={on_chip}", f"--arena-limit={budget - on_chip}")
        cells = (budget, tight["scratchpad"], tight["arena"], f"{tight['cycles'] / free['cycles']:.2f}")
        code = (tight["code"], free["code"], (16 << 10) + free["constants"] // 10)
        print(f"{model.name:26}", *(f"{cell:>10}" for cell in cells + code))


def print_compile_times(velas: dict[Path, Process], scratch: Path) -> None:
    headings = ("npu-cc, ms", "Vela, ms", "speed-up", "npu-cc, MB", "Vela, MB")
    print(f"\n{'compiling':26}", *(f"{heading:>10}" for heading in headings))
    for model, vela in velas.items():
        ours = fastest(["npu-cc", model / "model.tflite", "-o", scratch / "model.elf"])
        times = (ours.seconds * 1e3, vela.seconds * 1e3, vela.seconds / ours.seconds)
        print(f"{model.name:26}", *(f"{cell:10.1f}" for cell in (*times, ours.peak_kib / 1024, vela.peak_kib / 1024)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bound", type=Path, required=True, help="a script that prints a model's least cycles")
    parser.add_argument("models", type=Path, nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        print_cycles(arguments.models, arguments.bound, scratch)
        vela: list[str | Path] = [*VELA.split(), "--output-dir", scratch]
        velas = {model: fastest([*vela, model / "model.tflite"]) for model in arguments.models}
        print_memory(velas, scratch)
        print_compile_times(velas, scratch)


if __name__ == "__main__":
    main()
