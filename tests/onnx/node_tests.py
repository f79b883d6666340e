"""Runs ONNX's own node tests. They are chosen by their operators, types and attributes, and never by their results."""

import argparse
import collections
import re
import subprocess
import sys
import warnings
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests
from toolchain import Array, Refused, declare, run, run_oracle

TYPE_NAMES = "FLOAT INT8 UINT8 INT16 INT32 INT64 BOOL"
TYPES = set(map(onnx.TensorProto.DataType.Value, TYPE_NAMES.split()))

# The first input that is a parameter, and so is bound as a constant. Other operators take all theirs at run time.
DATA_THEN_PARAMETERS = """Conv ConvInteger ConvTranspose CumSum DequantizeLinear Dropout Expand GRU LSTM Pad QLinearConv
    QuantizeLinear ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Reshape Resize
    RNN Slice Split Squeeze Tile Unsqueeze Upsample"""
FIRST_PARAMETER = {"ConstantOfShape": 0, "If": 0, "Range": 0} | dict.fromkeys(DATA_THEN_PARAMETERS.split(), 1)

# Tests that ONNX Runtime fails too, where we must give its answer.
DISPUTED = [
    # It counts the taps that ceil_mode adds past the padding.
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
    # Their nodes add 3e-8 to 1 in floats, and they expect it to survive.
    "test_logsoftmax_small_log_probability_float32_.*_expanded.*",
]

FAILED = "FAILED"


def supported_operators() -> set[str]:
    page = subprocess.check_output(["npu-cc", "--list-operators"], text=True)
    return set(re.findall(r"^\| `([\w.]+)` \|", page[page.index("## ONNX") :], re.MULTILINE))


def operators_in(graph: onnx.GraphProto) -> set[str]:
    """With those in its branches."""
    branches = [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]
    return {node.op_type for node in graph.node}.union(*map(operators_in, branches))


def to_array(value: Any) -> Array:
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def reason_to_leave_out(model: onnx.ModelProto, inputs: list[Any], outputs: list[Any]) -> str | None:
    """The limits that docs/onnx.md states."""
    graph, node = model.graph, model.graph.node[0]
    attributes = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    types = [value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]]
    casts = [attribute.i for step in graph.node for attribute in step.attribute if attribute.name == "to"]
    if not TYPES.issuperset(types + casts):
        return "other element types, sequences and optionals"
    if any(to_array(output).size == 0 for output in outputs):
        return "an empty output"
    if attributes.get("training_mode") or (node.op_type == "Dropout" and len(inputs) == 3 and inputs[1] != 0):
        return "training"
    if node.op_type == "MaxPool" and len(outputs) > 1:
        return "MaxPool's indices"
    if node.op_type in ("Conv", "ConvTranspose") and to_array(inputs[0]).ndim > 4:
        return "3-D convolution"
    if node.op_type == "ScatterND" and "reduction" in attributes:
        return "ScatterND with a reduction"
    if node.op_type == "Mod" and types[0] == onnx.TensorProto.FLOAT:
        return "Mod of floats"
    if node.op_type == "Pow" and types[0] != onnx.TensorProto.FLOAT:
        return "Pow of integers by a tensor"
    return None


def bind_parameters(model: onnx.ModelProto, arrays: list[Array]) -> dict[str, Array]:
    """Makes initializers of the parameters and of empty inputs, and returns the other inputs.

    Where a function is spelled out in several nodes, its int64 inputs are shapes and axes, and so is a window's size.
    """
    graph = model.graph
    parameters = {name for node in graph.node for name in node.input[FIRST_PARAMETER.get(node.op_type, sys.maxsize) :]}
    parameters |= {node.input[1] for node in graph.node if node.op_type in ("OneHot", "ScatterND")}
    if re.match("test_(blackman|hamming|hann)window", graph.name):
        parameters.add(graph.input[0].name)
    inputs = {}
    for value, array in zip(graph.input, arrays, strict=True):
        if value.name in parameters or array.size == 0 or (len(graph.node) > 1 and array.dtype == np.int64):
            graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
        else:
            inputs[value.name] = array
            value.CopyFrom(declare(value.name, array))
    return inputs


def find_fault(test: Any, results: list[Array], expected: list[Array]) -> str | None:
    try:
        for got, wanted in zip(results, expected, strict=True):
            wanted = wanted.astype(np.uint8) if wanted.dtype == bool else wanted
            if wanted.dtype == np.float32:
                np.testing.assert_allclose(got, wanted, rtol=test.rtol, atol=test.atol, strict=True)
            else:
                np.testing.assert_array_equal(got, wanted, strict=True)
    except AssertionError as error:
        return str(error)
    return None


def judge(test: Any, target: str) -> str:
    arrays, expected = ([to_array(value) for value in values] for values in test.data_sets[0])
    inputs = bind_parameters(test.model, arrays)
    for opset in test.model.opset_import:  # A test names the last opset that changed its operator.
        opset.version = max(opset.version, 7)
    try:
        results = run(test.model, inputs, target)
    except Refused as error:
        print(f"{test.name}: {error}", flush=True)
        return FAILED
    if not (fault := find_fault(test, results, expected)):
        return "passed"
    is_disputed = any(re.fullmatch(pattern, test.name) for pattern in DISPUTED)
    if is_disputed and not find_fault(test, results, run_oracle(test.model, inputs)):
        return "gave ONNX Runtime's answer, which is not the test's"
    print(f"{test.name}: {fault}", flush=True)
    return FAILED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="reference")
    target = parser.parse_args().target
    with warnings.catch_warnings(action="ignore"):
        tests = load_model_tests(kind="node")
    operators = supported_operators()
    outcomes: collections.Counter[str] = collections.Counter()
    for test in tests:
        if operators_in(test.model.graph) <= operators:
            reason = reason_to_leave_out(test.model, *test.data_sets[0])
            outcomes[f"left out for {reason}" if reason else judge(test, target)] += 1
    print(f"{target}: {outcomes.total()} of {len(tests)} node tests use only supported operators")
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")
    sys.exit(outcomes[FAILED] > 0 or outcomes["passed"] == 0)


if __name__ == "__main__":
    main()
