"""Copies the toolchain's sources with every fault in them, each asleep until NPU_FAULT holds its number."""

import argparse
import shutil
import sys
from pathlib import Path

from catalog import FOLDER, Fault, read_faults

ROOT = FOLDER.parent.parent
COPIED = ["CMakeLists.txt", "dev", "asm", "cmake", "codegen", "docs", "emu", "examples", "isa", "runtime", "support"]
CHOSEN = 'std::atoi(std::getenv("NPU_FAULT"))'

# Highway's kernels read the environment as the tools do, so all faults share what is compiled for a model. A GPU
# cannot, so there the number goes into the source, and with that into the cache's key.
GPU_HOOK = "runtime/host/cuda/compile.cc", "cuda::kernel_library()"
GPU_DEFINITION = f'"#define NPU_FAULT " + std::to_string({CHOSEN}) + "\\n" + '


def seed_sources(faults: list[Fault]) -> dict[str, str]:
    """The new contents of each file that changes. Exits if a piece of text has gone, or occurs twice."""
    edits = [(*GPU_HOOK, GPU_DEFINITION + GPU_HOOK[1])]
    for fault in faults:
        chosen = "NPU_FAULT" if fault.file.endswith(".cuh") else CHOSEN
        edits.append((fault.file, fault.text, fault.fault.replace("SEEDED", f"({chosen} == {fault.number})")))

    sources: dict[str, str] = {}
    problems = []
    for file, text, replacement in edits:
        if file not in sources:
            sources[file] = ("" if file.endswith(".cuh") else "#include <cstdlib>\n") + (ROOT / file).read_text()
        if (count := sources[file].count(text)) != 1:
            problems.append(f"{file}: error: a fault in tests/faults needs this once, not {count} times: {text}")
        sources[file] = sources[file].replace(text, replacement)
    if problems:
        sys.exit("\n".join(problems))
    return sources


def write_copy(sources: dict[str, str], destination: Path) -> None:
    """Leaves files that are already right untouched, so that a second build is short."""
    for path in (each for name in COPIED for each in [ROOT / name, *(ROOT / name).rglob("*")] if each.is_file()):
        name = str(path.relative_to(ROOT))
        contents = sources[name].encode() if name in sources else path.read_bytes()
        copy = destination / name
        if not copy.exists() or copy.read_bytes() != contents:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(contents)
            shutil.copymode(path, copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("destination", type=Path, nargs="?", help="without it, only see that each fault has its place")
    destination = parser.parse_args().destination
    faults = read_faults()
    sources = seed_sources(faults)
    if destination:
        write_copy(sources, destination)
    print(f"{len(faults)} faults in {len({fault.file for fault in faults})} files")


if __name__ == "__main__":
    main()
