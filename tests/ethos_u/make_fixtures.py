"""Has Vela compile the digits example, and packs random models with what Vela makes of them.

tests/soak/ethos-u.sh writes the random models. Then, with the packages of tests/requirements/vela.txt:
PYTHONPATH=tests/harness python tests/ethos_u/make_fixtures.py build/soak/ethos-u/*
"""

import sys
import tempfile
from pathlib import Path

from against_vela import payloads_in
from archive import pack
from emulate import Setting, compile_model, find_fault, in_memory, one_for, setting
from ethosu.vela.tflite.Model import Model
from inexact import is_known, is_listed

FOLDER = Path(__file__).parent / "fixtures"
DIGITS = Path(__file__).parents[2] / "examples/digits/model.tflite"
MAX_BYTES = 9000

DIGITS_SETTINGS = {
    "u55-32": setting("ethos-u55-32", "--optimise", "Size"),
    "u65-512": in_memory("ethos-u65-512", "Ethos_U65_High_End", "Dedicated_Sram", "--arena-cache-size", "4000"),
    "mixed": setting("ethos-u55-128", "--ignore-ops", "DEPTHWISE_CONV_2D,SOFTMAX"),
}


def compiled(model: Path, options: Setting) -> bytes:
    """Nothing, unless the result has a program."""
    with tempfile.TemporaryDirectory() as folder:
        result = compile_model(model, options, Path(folder))
        return result.read_bytes() if result and payloads_in(result) else b""


def shares_a_result(model: bytes) -> bool:
    """Whether two programs each make a part of one tensor."""
    graph = Model.GetRootAs(model).Subgraphs(0)
    operators = map(graph.Operators, range(graph.OperatorsLength()))
    results = [op.Outputs(i) for op in operators for i in range(op.OutputsLength())]
    return len(set(results)) < len(results)


def keep(folder: Path, original: bytes, result: bytes) -> None:
    folder.mkdir(parents=True)
    (folder / "model.tflite").write_bytes(original)
    (folder / "vela.tflite").write_bytes(result)


def choose_shared_result(sources: list[Path], scratch: Path) -> None:
    for source in reversed(sources):
        if (result := compiled(source / "model.tflite", one_for(source.name))) and shares_a_result(result):
            return keep(scratch / "exact/shared-result", (source / "model.tflite").read_bytes(), result)


def choose(sources: list[Path], scratch: Path) -> None:
    """For each recipe, the first small model that is exact, and the first that is known not to be."""
    for source in sources:
        recipe = source.name.rsplit("-", 1)[0]
        if (scratch / "exact" / recipe).exists() and not is_listed(recipe):
            continue
        original = (source / "model.tflite").read_bytes()
        result = compiled(source / "model.tflite", one_for(source.name)) if len(original) < MAX_BYTES else b""
        if not 0 < len(result) < MAX_BYTES:
            continue
        (scratch / "trial").write_bytes(result)
        fault = find_fault(source, scratch / "trial", scratch)
        folder = scratch / ("inexact" if fault else "exact") / recipe
        if not folder.exists() and (not fault or is_known(source.name, fault)):
            keep(folder, original, result)


def main() -> None:
    for name, options in DIGITS_SETTINGS.items():
        (FOLDER / f"digits-{name}.tflite").write_bytes(compiled(DIGITS, options))
    with tempfile.TemporaryDirectory() as scratch:
        sources = sorted(map(Path, sys.argv[1:]), key=lambda path: int(path.name.rsplit("-", 1)[1]))
        choose(sources, Path(scratch))
        choose_shared_result(sources, Path(scratch))
        pack(Path(scratch), ["exact", "inexact"], FOLDER / "operators.tar.gz")


if __name__ == "__main__":
    main()
