"""Writes fixtures.tar.gz: a small model with its oracle's answers for each recipe, and one for each sweep of faults.py.

With the packages of tests/requirements/peers.txt:
PYTHONPATH=examples/digits:tests/harness python tests/tflite/make_fixtures.py
"""

import math
import sys
import tempfile
from itertools import count
from pathlib import Path

from answers import save
from archive import pack
from faults import SWEEPS
from models import from_recipe, from_sweep
from network import Network
from recipes import RECIPES, Recipe

FOLDER = Path(__file__).parent


def small_model(recipe: Recipe) -> Network:
    """The first that is neither trivial nor large."""
    networks = (from_recipe(recipe, seed, size=4) for seed in count(sum(recipe.name.encode())))
    return next(
        n for n in networks if all(8 <= math.prod(x.shape) <= 48 for x in (next(iter(n.samples)), n.outputs[-1]))
    )


def write_unsupported() -> None:
    """It has no answers: it is there to be refused."""
    n = Network(0, "int8", "micro")
    x = n.input(1, 4)
    for index, kind in enumerate(("REAL", "IMAG", "REAL")):
        x = n.apply(kind, [x], n.model.tensor(f"result{index}", x.shape, 1, 0))
    x = n.apply("ADD", [x, x], n.model.tensor("result3", x.shape, 1, 0), "Add", fusedActivationFunction=5)
    n.outputs.append(n.apply("SOFTMAX", [x], n.model.tensor("result4", x.shape, 1 / 256, -128), "Softmax", beta=1))
    (FOLDER / "unsupported.tflite").write_bytes(n.serialize())


def main() -> None:
    models = {f"operators/{each.name}": small_model(each) for each in RECIPES}
    models |= {f"faults/{name}": from_sweep(each, seed=1) for name, each in SWEEPS.items()}
    with tempfile.TemporaryDirectory() as scratch:
        for name, network in models.items():
            if not save(network, Path(scratch, name)):
                sys.exit(f"{name}: the oracle gave no answer:\n{Path(scratch, name, 'log').read_text()}")
        pack(Path(scratch), ["operators", "faults"], FOLDER / "fixtures.tar.gz")
    write_unsupported()


if __name__ == "__main__":
    main()
