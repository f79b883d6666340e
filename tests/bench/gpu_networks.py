"""Large workloads for gpu.py, as lists of layers, and the int8 .nir files with random weights that they become."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ZERO = -128  # The zero point after a ReLU, which saturation then applies.

# As a framework would have them: a sum, a product with a constant, and a ReLU6 or the like.
CHAINS = {
    "i8": """wide: i32 = rescale((a - 3) << 20, 1500000000, -1) + rescale((b + 5) << 20, 1073741824, 0)
sum: i8 = rescale(wide, 1800000000, -19)
scaled: i8 = rescale(sum * 77, 1300000000, -6) - 20
y: i8 = clamp(scaled, -20, 100)
""",
    "f32": """sum: f32 = a + b
scaled: f32 = sum * 0.04
y: f32 = clamp(scaled, 0.0, 6.0)
""",
}


@dataclass
class Layer:
    """It reads the value numbered `source`. Value 0 is the input, and each layer makes the next."""

    kind: str  # "convolution", "maximum" or "mean".
    source: int
    filters: int
    size: int = 1
    stride: int = 1
    groups: int = 1
    relu: bool = True
    residual: int | None = None


class Network:
    def __init__(self, name: str, shape: tuple[int, int, int], batches: tuple[int, ...]) -> None:
        self.name, self.shape, self.batches = name, shape, batches
        self.layers: list[Layer] = []

    def add(self, layer: Layer) -> int:
        self.layers.append(layer)
        return len(self.layers)

    def channels(self, value: int) -> int:
        return self.layers[value - 1].filters if value else self.shape[2]

    def zero(self, value: int) -> int:
        return ZERO if value and self.layers[value - 1].relu else 0


def resnet50() -> Network:
    net = Network("resnet50", (224, 224, 3), (1, 256))
    x = net.add(Layer("maximum", net.add(Layer("convolution", 0, 64, 7, 2)), 64, 3, 2))
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            shortcut = x if block else net.add(Layer("convolution", x, 4 * width, 1, stride, relu=False))
            x = net.add(Layer("convolution", net.add(Layer("convolution", x, width)), width, 3, stride))
            x = net.add(Layer("convolution", x, 4 * width, residual=shortcut))
    net.add(Layer("convolution", net.add(Layer("mean", x, 2048, 7)), 1000, relu=False))
    return net


def mobilenet_v2() -> Network:
    net = Network("mobilenet_v2", (224, 224, 3), (1, 256))
    x = net.add(Layer("convolution", 0, 32, 3, 2))
    stages = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    for filters, blocks, stride in stages:
        for block in range(blocks):
            wide = x if filters == 16 else net.add(Layer("convolution", x, 6 * net.channels(x)))
            channels = net.channels(wide)
            wide = net.add(Layer("convolution", wide, channels, 3, 1 if block else stride, groups=channels))
            x = net.add(Layer("convolution", wide, filters, relu=False, residual=x if block else None))
    x = net.add(Layer("mean", net.add(Layer("convolution", x, 1280)), 1280, 7))
    net.add(Layer("convolution", x, 1000, relu=False))
    return net


def matmul(rows: int, size: int) -> Network:
    """The rows are cut into samples, so that the reference can check one quickly."""
    net = Network(f"{rows}x{size}x{size}", (1, 64, size), (rows // 64,))
    net.add(Layer("convolution", 0, size))
    return net


def convolution_text(net: Network, index: int, folder: Path, random: np.random.Generator) -> str:
    """Its scales keep the spread of the values about the same from layer to layer."""
    layer = net.layers[index - 1]
    depth = net.channels(layer.source) // layer.groups
    weights = random.integers(-127, 128, (layer.filters, layer.size, layer.size, depth), dtype=np.int8)
    shift = -round(math.log2(40 * layer.size * math.sqrt(depth)))
    constants: dict[str, np.ndarray] = {
        "w": weights,
        "b": random.integers(-1000, 1000, layer.filters, dtype=np.int32),
        "m": random.integers(1 << 30, 1 << 31, layer.filters, dtype=np.int32),
        "s": np.full(layer.filters, shift, dtype=np.int8),
    }
    text = ""
    for letter, array in constants.items():
        np.save(folder / f"{letter}{index}.npy", array)
        text += f'constant {letter}{index} = file("{letter}{index}.npy")\n'

    window = f"stride={layer.stride}, padding=same, input_zero={net.zero(layer.source)}"
    value = f"rescale(contraction(x{layer.source}, w{index}, {window}) + b{index}, m{index}, s{index})"
    if layer.residual is not None:  # As TFLite adds: both sides are widened and rescaled, and so is their sum.
        first = f"rescale(clamp({value}, -128, 127) << 20, 1500000000, -1)"
        second = f"rescale((x{layer.residual} - {net.zero(layer.residual)}) << 20, 1073741824, 0)"
        value = f"rescale({first} + {second}, 1800000000, -19)"
    return f"{text}x{index}: i8 = {value} + {net.zero(index)}\n"


def write_model(net: Network, folder: Path) -> Path:
    """Writes input0.npy, which has one sample, and the model."""
    folder.mkdir(exist_ok=True)
    random = np.random.default_rng(1)
    text = f"nir 1\ninput x0: i8{[1, *net.shape]}\n"
    for index, layer in enumerate(net.layers, 1):
        if layer.kind == "convolution":
            text += convolution_text(net, index, folder, random)
        elif layer.kind == "maximum":
            window = f"{layer.size}, stride={layer.stride}, padding=same"
            text += f"x{index}: i8 = pooling(x{layer.source}, maximum, {window})\n"
        else:
            text += f"x{index}: i8 = divide_rounding(pooling(x{layer.source}, sum, {layer.size}), {layer.size**2})\n"
    (folder / "model.nir").write_text(f"{text}output x{len(net.layers)}\n")
    np.save(folder / "input0.npy", random.integers(-128, 128, (1, 1, *net.shape), dtype=np.int8))
    return folder / "model.nir"


def write_chain(element: str, length: int, folder: Path, with_inputs: bool = True) -> Path:
    folder.mkdir(exist_ok=True)
    inputs = "".join(f"input {name}: {element}[{length}]\n" for name in "ab")
    (folder / "model.nir").write_text(f"nir 1\n{inputs}{CHAINS[element]}output y\n")
    for i in range(2 if with_inputs else 0):
        values = np.random.default_rng(i).uniform(-128, 128, (1, length))
        np.save(folder / f"input{i}.npy", values.astype(np.int8 if element == "i8" else np.float32))
    return folder / "model.nir"


def large_networks() -> list[Network]:
    return [mobilenet_v2(), resnet50(), matmul(4096, 4096), matmul(65536, 256)]
