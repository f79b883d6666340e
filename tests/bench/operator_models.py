"""Writes a one-operator TFLite model for each family of operators, type and size, from the recipes of tests/tflite."""

import argparse
from pathlib import Path

import models  # noqa: F401 (it adds the recipes)
from network import Network
from recipes import RECIPES

FAMILIES = """convolution grouped_convolution depthwise_convolution transposed_convolution fully_connected batch_matmul
    max_pool average_pool mean arg_max softmax l2_normalize add multiply prelu hard_swish logistic quantize
    resize_bilinear resize_nearest transpose concatenate pad strided_slice depth_to_space gather"""
IMAGES = {
    "small": (1, 14, 10, 24),
    "large": (1, 120, 160, 40),
    "thin": (1, 360, 640, 3),
    "tenfold": (1, 400, 480, 40),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="for windows, axes, scales and weights")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    names = [f"{family}.{element}" for family in FAMILIES.split() for element in ("i8", "f32")]
    for number, recipe in enumerate(next(each for each in RECIPES if each.name == name) for name in names):
        for size, shape in IMAGES.items():
            network = Network(options.seed * len(names) + number, recipe.element, recipe.oracle, size=32)
            network.outputs.append(recipe.build(network, network.input(*shape)))
            (options.folder / size).mkdir(parents=True, exist_ok=True)
            (options.folder / size / f"{recipe.name}.tflite").write_bytes(network.serialize())


if __name__ == "__main__":
    main()
