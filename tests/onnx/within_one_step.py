"""Checks that each quantized operator of a model, given ONNX Runtime's inputs to it, is within one step of its result.

Differences of one step add up along a network, so the model is cut at every quantized tensor. Its maker writes it to an
output, and its readers get ONNX Runtime's value from a new input.
"""

import argparse
import copy
import sys
from pathlib import Path

import numpy as np
import onnx
from toolchain import Array, declare, run, run_oracle


def find_quantized_tensors(model: onnx.ModelProto, inputs: dict[str, Array]) -> dict[str, Array]:
    """With ONNX Runtime's values for them."""
    exposed = copy.deepcopy(model)
    makers = [node for node in model.graph.node if node.op_type.startswith(("QuantizeLinear", "QLinear", "QGemm"))]
    names = [node.output[0] for node in makers]
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return dict(zip(names, run_oracle(exposed, inputs), strict=True)) if names else {}


def measure_steps(model: onnx.ModelProto, inputs: dict[str, Array], target: str) -> dict[str, Array]:
    """For each quantized tensor, how many steps each element is from ONNX Runtime's."""
    expected = find_quantized_tensors(model, inputs)
    if not expected:
        return {}
    cut = copy.deepcopy(model)
    for node in cut.graph.node:
        node.input[:] = [f"{name}/given" if name in expected else name for name in node.input]
    given = inputs | {f"{name}/given": array for name, array in expected.items()}
    del cut.graph.input[:], cut.graph.output[:]
    cut.graph.input.extend(declare(name, array) for name, array in given.items())
    cut.graph.output.extend(declare(name, array) for name, array in expected.items())
    results = run(cut, given, target)
    return {name: abs(got.astype(int) - expected[name]) for name, got in zip(expected, results, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with model.onnx, and a sample of each input in input0.npy, ...")
    parser.add_argument("--target", default="reference")
    arguments = parser.parse_args()
    model = onnx.load(arguments.folder / "model.onnx")
    inputs = {value.name: np.load(arguments.folder / f"input{i}.npy") for i, value in enumerate(model.graph.input)}
    steps = measure_steps(model, inputs, arguments.target)
    far = {name: int(distances.max()) for name, distances in steps.items() if distances.max() > 1}
    for name, distance in far.items():
        print(f"{name} is up to {distance} steps away")
    differing = sum(np.count_nonzero(distances) for distances in steps.values())
    print(
        f"{arguments.target}: {len(steps) - len(far)} of {len(steps)} quantized tensors are within one step;",
        f"{differing} of {sum(distances.size for distances in steps.values())} elements differ",
    )
    sys.exit(bool(far) or not steps)


if __name__ == "__main__":
    main()
