"""Makes seeded random models of every supported operator and type, and has npu-check compare them with their oracle."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from answers import save
from models import from_recipe
from recipes import RECIPES, Recipe


def find_fault(recipe: Recipe, seed: int, longest: int, folder: Path, options: Sequence[str]) -> str:
    if not save(from_recipe(recipe, seed, longest=longest), folder):
        return "the oracle gave no answer:\n" + (folder / "log").read_text()
    command = ["npu-check", "@arguments", *options]
    result = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    return f"npu-check exits with {result.returncode}:\n{result.stdout}" if result.returncode != 0 else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to npu-check.")
    parser.add_argument("--models", type=int, default=len(RECIPES))
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--longest", type=int, default=4, help="how many recipes a model may chain")
    parser.add_argument("--only", default="", help="a pattern for the first recipe's name, such as 'pool.i16'")
    arguments, options = parser.parse_known_args()
    recipes = [recipe for recipe in RECIPES if re.search(arguments.only, recipe.name)]
    agreed: Counter[str] = Counter()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.models):
        recipe = recipes[seed % len(recipes)]
        folder = Path(tempfile.mkdtemp(prefix=f"npu-campaign-{seed}-"))
        if fault := find_fault(recipe, seed, arguments.longest, folder / "model", options):
            print(f"seed {seed}, {recipe.name}, is kept in {folder}, and {fault}", flush=True)
        else:
            agreed[recipe.oracle] += 1
            shutil.rmtree(folder)
    print(
        f"{agreed.total()} of {arguments.models} models from {len(recipes)} recipes agree:",
        f"{agreed['micro']} with TFLite Micro and {agreed['litert']} with LiteRT",
    )
    return 0 if agreed.total() == arguments.models else 1


if __name__ == "__main__":
    sys.exit(main())
