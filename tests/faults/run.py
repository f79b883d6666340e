"""Wakes one fault at a time in a seeded npu-check, which must catch it, blame the right operator, and reduce the case.

It needs only that program, this folder and examples/digits, so it can be taken to a machine with a GPU.
"""

import argparse
import fnmatch
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalog import Fault, read_faults

MOST_OPERATORS = 3


class Shortcoming(Exception):
    """What npu-check failed to do, and what it said."""


@dataclass
class Check:
    verdict: dict[str, Any]
    output: str

    def require(self, condition: bool, otherwise: str) -> None:
        if not condition:
            raise Shortcoming(f"{otherwise}\n{self.output}")

    @property
    def could_run(self) -> bool:
        return not self.verdict["agreement"].startswith(("skipped", "compiled, not run"))


def check(tool: Path, number: int, arguments: list[str], folder: str) -> Check:
    report = Path(folder, "report.json")
    report.unlink(missing_ok=True)
    environment = {**os.environ, "NPU_FAULT": str(number)}
    command = [str(tool), *arguments, "--json", str(report)]
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace")
    output = run.stdout + run.stderr
    if not report.exists():
        raise Shortcoming(f"no verdict, and exit status {run.returncode}\n{output}")
    result = Check(json.loads(report.read_text())["checks"][0]["targets"][0], output)
    result.require(run.returncode == int(result.verdict["outcome"] != "agrees"), f"exit status {run.returncode}")
    return result


def passes_unseeded(tool: Path, model: Path, target: str) -> bool:
    """Says no if the target cannot run on this machine."""
    with tempfile.TemporaryDirectory() as folder:
        result = check(tool, 0, [str(model), "--targets", target], folder)
    result.require(not result.could_run or result.verdict["outcome"] == "agrees", f"{model} fails with no fault")
    return result.could_run


def hunt(tool: Path, fault: Fault, folder: str) -> str:
    found = check(tool, fault.number, [str(fault.model), "--targets", fault.target, "--reduce"], folder)
    found.require(found.verdict["outcome"] != "agrees", "missed")
    found.require(fault.blame in found.verdict["operators"], f"not blamed on '{fault.blame}'")
    found.require(found.verdict.get("pass") == fault.faulty_pass, f"the pass at fault is {fault.faulty_pass}")

    reduced = re.search(r"Reduced from (\d+) operators to (\d+)\. This still fails:\n +npu-check (.*)", found.output)
    if not reduced or int(reduced[2]) > MOST_OPERATORS:
        raise Shortcoming(f"not reduced to {MOST_OPERATORS} operators\n{found.output}")
    again = check(tool, fault.number, shlex.split(reduced[3]), folder)
    again.require(bool(again.verdict.get("operators")), "the reduced case does not show the fault")
    unseeded = check(tool, 0, shlex.split(reduced[3]), folder)
    unseeded.require(unseeded.verdict["outcome"] == "agrees", "the reduced case fails with no fault")
    blamed = " + ".join(found.verdict["operators"])
    return f"{found.verdict['outcome']} in '{blamed}', reduced from {reduced[1]} to {reduced[2]}"


def judge(tool: Path, fault: Fault, can_run: bool) -> str:
    try:
        with tempfile.TemporaryDirectory() as folder:
            result, detail = ("caught", hunt(tool, fault, folder)) if can_run else ("skipped", "it cannot run here")
    except Shortcoming as shortcoming:
        result, detail = "FAILED", str(shortcoming)
    print(f"{result:8} {fault.name:46} {detail}", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the seeded npu-check")
    parser.add_argument("patterns", nargs="*", default=["*"], help="only these faults, such as 'cuda/*'")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    tool = options.tool.resolve()
    faults = [fault for fault in read_faults() if any(fnmatch.fnmatch(fault.name, each) for each in options.patterns)]

    with ThreadPoolExecutor(options.jobs) as pool:
        pairs = sorted({(fault.model, fault.target) for fault in faults})
        can_run = dict(zip(pairs, pool.map(lambda pair: passes_unseeded(tool, *pair), pairs), strict=True))
        counts = Counter(pool.map(lambda fault: judge(tool, fault, can_run[fault.model, fault.target]), faults))
    print(f"{counts['caught']} caught, blamed and reduced; {counts['skipped']} skipped; {counts['FAILED']} failed")
    sys.exit(int(counts["FAILED"] > 0 or counts["caught"] == 0))


if __name__ == "__main__":
    main()
