"""The list of ways to add one random operator to a network, and whose answers count for each."""

from collections.abc import Callable
from dataclasses import dataclass

from network import Network
from tflite_writer import Tensor

Build = Callable[[Network, Tensor], Tensor]  # From a tensor of four dimensions.

ELEMENTS = {"i8": "int8", "u8": "uint8", "i16": "int16", "i32": "int32", "i64": "int64", "f32": "float32"}


@dataclass(frozen=True)
class Recipe:
    name: str
    element: str
    build: Build
    oracle: str
    chains: bool  # It takes any values, and small errors in them stay small.


RECIPES: list[Recipe] = []


def add_recipes(name: str, build: Build, micro: str, litert: str = "", alone: bool = False) -> None:
    """`micro` and `litert` list types. LiteRT differs from TFLite Micro in places, so its recipes do not chain."""
    for oracle, types in (("micro", micro), ("litert", litert)):
        for short in types.split():
            RECIPES.append(Recipe(f"{name}.{short}", ELEMENTS[short], build, oracle, oracle == "micro" and not alone))


def recipe(micro: str, litert: str = "", alone: bool = False) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        add_recipes(build.__name__, build, micro, litert, alone)
        return build

    return register
