"""PyTorch's side of gpu.py: its networks, and what the GPU and its bus can do.

PyTorch has no exact int8 path for a network, so it runs one of the same shapes in fp16, with random weights. It is
replayed as a CUDA graph, eager and compiled, and the better time counts.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tflite
import torch
from gpu_networks import Layer, Network
from torch.nn import functional

REPEATS = 21

Tensor = Any
Function = Callable[..., Tensor]


def random_tensor(*shape: int) -> Tensor:
    tensor = torch.randn(shape, device="cuda", dtype=torch.half) / 4
    return tensor.contiguous(memory_format=torch.channels_last) if len(shape) == 4 else tensor


def torch_shape(shape: list[int]) -> list[int]:
    return [shape[0], shape[3], shape[1], shape[2]] if len(shape) == 4 else shape


def read_options(operator: Any, kind: Any) -> Any:
    options = kind()
    options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
    return options


def activated(function: Function, options: Any) -> Function:
    return (lambda *inputs: functional.relu(function(*inputs))) if options.FusedActivationFunction() else function


def convolution(options: Any, filters: int, depth: int, window: list[int], groups: int) -> Function:
    """Pads both sides alike, which gives TFLite's shapes without a padding kernel."""
    weights, bias = random_tensor(filters, depth, *window), random_tensor(filters)
    stride = (options.StrideH(), options.StrideW())
    keeps_size = options.Padding() == tflite.Padding.SAME

    def run(x: Tensor) -> Tensor:
        padding = [0, 0]
        if keeps_size:
            totals = [(-(-x.shape[2 + i] // stride[i]) - 1) * stride[i] + window[i] - x.shape[2 + i] for i in (0, 1)]
            padding = [max(total + 1, 0) // 2 for total in totals]
        return functional.conv2d(x, weights, bias, stride, padding, groups=groups)

    return activated(run, options)


def make_layer(name: str, operator: Any, inputs: list[list[int]], output: list[int]) -> Function:
    if name == "CONV_2D":
        return convolution(read_options(operator, tflite.Conv2DOptions), output[3], inputs[1][3], inputs[1][1:3], 1)
    if name == "DEPTHWISE_CONV_2D":
        options = read_options(operator, tflite.DepthwiseConv2DOptions)
        return convolution(options, output[3], 1, inputs[1][1:3], inputs[0][3])
    if name == "FULLY_CONNECTED":
        weights, bias = random_tensor(*inputs[1]), random_tensor(inputs[1][0])
        options = read_options(operator, tflite.FullyConnectedOptions)
        return activated(lambda x: functional.linear(x.flatten(1), weights, bias), options)
    if name == "ADD":
        return activated(torch.add, read_options(operator, tflite.AddOptions))
    if name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        pool = functional.adaptive_avg_pool2d if name == "AVERAGE_POOL_2D" else functional.adaptive_max_pool2d
        return lambda x: pool(x, output[1:3])
    if name == "RESHAPE":
        return lambda x: x.reshape(-1, *torch_shape(output)[1:])
    if name == "SOFTMAX":
        return lambda x: x.softmax(-1)
    sys.exit(f"gpu.py: {name} has no PyTorch counterpart here")


def make_network(path: Path) -> tuple[Function, list[int]]:
    """The network, and the shape of its input."""
    model = tflite.Model.GetRootAs(path.read_bytes())
    graph = model.Subgraphs(0)
    shapes = [graph.Tensors(i).ShapeAsNumpy().tolist() for i in range(graph.TensorsLength())]
    layers = []
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        name = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        inputs, output = operator.InputsAsNumpy().tolist(), operator.Outputs(0)
        layer = make_layer(name, operator, [shapes[i] for i in inputs], shapes[output])
        layers.append((layer, inputs[: 2 if name == "ADD" else 1], output))
    first, last = graph.Inputs(0), graph.Outputs(0)

    def network(x: Tensor) -> Tensor:
        values = {first: x}
        for layer, inputs, output in layers:
            values[output] = layer(*[values[i] for i in inputs])
        return values[last]

    return network, torch_shape(shapes[first])


def make_large_layer(layer: Layer, channels: int) -> Function:
    if layer.kind == "maximum":
        return lambda x: functional.max_pool2d(x, layer.size, layer.stride, layer.size // 2)
    if layer.kind == "mean":
        return lambda x: x.mean((2, 3), keepdim=True)
    weights = random_tensor(layer.filters, channels // layer.groups, layer.size, layer.size)
    bias = random_tensor(layer.filters)

    def run(x: Tensor, residual: Tensor = None) -> Tensor:
        y = functional.conv2d(x, weights, bias, layer.stride, layer.size // 2, groups=layer.groups)
        y = y if residual is None else y + residual
        return functional.relu(y) if layer.relu else y

    return run


def make_large_network(net: Network) -> Function:
    functions = [make_large_layer(layer, net.channels(layer.source)) for layer in net.layers]

    def network(x: Tensor) -> Tensor:
        values = [x]
        for layer, function in zip(net.layers, functions, strict=True):
            values.append(function(*[values[i] for i in (layer.source, layer.residual) if i is not None]))
        return values[-1]

    return network


def make_matmul(rows: int, size: int) -> tuple[Function, Tensor]:
    """A lone product can be in int8 there too."""
    x, weights = (torch.randint(-127, 128, (count, size), device="cuda", dtype=torch.int8) for count in (rows, size))
    scales = torch.rand(size, device="cuda") / size
    return lambda x: (torch._int_mm(x, weights.t()) * scales).round().clamp(0, 127).to(torch.int8), x


def replay_seconds(network: Function, x: Tensor) -> float:
    """The events are in the graph, as ours are, so neither side's time holds a wait for the host."""
    for _ in range(3):
        network(x)
    start, end = (torch.cuda.Event(enable_timing=True, external=True) for _ in range(2))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        start.record()
        network(x)
        end.record()
    times: list[float] = []
    for _ in range(REPEATS):
        graph.replay()
        torch.cuda.synchronize()
        times.append(start.elapsed_time(end) / 1000)
    return statistics.median(times)


def peer_seconds(network: Function, x: Tensor) -> float:
    torch.backends.cudnn.benchmark = True
    torch.compiler.reset()
    return min(replay_seconds(network, x), replay_seconds(torch.compile(network, dynamic=False), x))


def copy_seconds(moved_bytes: int) -> float:
    """Within the GPU's memory, counting both the reads and the writes."""
    source, destination = torch.randint(256, (2, moved_bytes // 2), device="cuda", dtype=torch.uint8)
    return replay_seconds(destination.copy_, source)


def transfer_seconds(up_bytes: int, down_bytes: int) -> float:
    """From and to pinned memory, both ways at once."""
    host = [torch.ones(size, dtype=torch.uint8, pin_memory=True) for size in (up_bytes, down_bytes)]
    device = [tensor.cuda() for tensor in host]
    copies = [(torch.cuda.Stream(), device[0], host[0]), (torch.cuda.Stream(), host[1], device[1])]
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        for stream, destination, source in copies:
            with torch.cuda.stream(stream):
                destination.copy_(source, non_blocking=True)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
