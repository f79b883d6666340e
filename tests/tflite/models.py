"""Seeded models: of one recipe, of a chain that starts with it, or of one sweep."""

import math

import layers  # noqa: F401 (this and the next three add their recipes)
import logic  # noqa: F401
import movement  # noqa: F401
from arithmetic import steps
from faults import Sweep
from network import Network
from recipes import RECIPES, Recipe

MAX_ELEMENTS = 20000  # A chain ends at a larger tensor,
MAX_REACH = 500  # or one with larger real values, for which some of TFLite Micro's kernels overflow.


def from_recipe(first: Recipe, seed: int, size: int = 12, longest: int = 1) -> Network:
    n = Network(seed, first.element, first.oracle, size)
    scale = n.any_scale(n.element) * n.pick(*[1] * 12, 2**-10, 2**-5, 8, 30)
    x = first.build(n, n.feed(n.tensor(n.any_image(), scale)))
    followers = [each for each in RECIPES if each.element == first.element and each.chains]
    for _ in range(n.between(0, longest - 1) if first.chains else 0):
        if x.type != first.element or math.prod(x.shape) > MAX_ELEMENTS or x.scale * steps(x) > MAX_REACH:
            break
        n.outputs.append(x)
        x = n.pick(*followers).build(n, n.as_image(x))
    if x not in n.outputs:
        n.outputs.append(x)
    return n


def from_sweep(sweep: Sweep, seed: int) -> Network:
    n = Network(seed, sweep.element, sweep.oracle)
    n.outputs += sweep.cases(n)
    return n
