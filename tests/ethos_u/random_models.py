"""Writes seeded random models of the types that Ethos-U takes, each to a folder that is named after its recipe."""

import argparse
import re
from pathlib import Path

from ai_edge_litert import schema_py_generated as schema
from inexact import is_listed
from models import from_recipe
from network import Network
from recipes import RECIPES


def has_long_bias(network: Network) -> bool:
    """Vela drops the bits beyond 40."""
    longs = [x for x in network.model.graph.tensors if x.type == schema.TensorType.INT64 and x.buffer]
    return any(abs(network.model.buffers[x.buffer].data.view("int64")).max(initial=0) >= 2**39 for x in longs)


def has_padded_pool_with_long_stride(network: Network) -> bool:
    """Vela may lose its padding."""
    options = (operator.builtinOptions for operator in network.model.graph.operators)
    pools = [each for each in options if isinstance(each, schema.Pool2DOptionsT)]
    return any(pool.padding == schema.Padding.SAME and max(pool.strideH, pool.strideW) > 3 for pool in pools)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=int, required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--longest", type=int, default=1, help="how many recipes a model may chain")
    parser.add_argument("--only", default="", help="a pattern for the recipes' names")
    arguments = parser.parse_args()
    # Chains, too, draw on this list.
    RECIPES[:] = [each for each in RECIPES if each.element != "float32" and re.search(arguments.only, each.name)]
    if arguments.longest > 1:
        RECIPES[:] = [each for each in RECIPES if not is_listed(each.name)]
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.models):
        recipe = RECIPES[seed % len(RECIPES)]
        network = from_recipe(recipe, seed, size=(12, 24, 40)[seed // len(RECIPES) % 3], longest=arguments.longest)
        if not (network.options or has_long_bias(network) or has_padded_pool_with_long_stride(network)):
            folder = arguments.folder / f"{recipe.name}-{seed}"
            folder.mkdir(parents=True)
            (folder / "model.tflite").write_bytes(network.serialize())


if __name__ == "__main__":
    main()
