"""Writes model.tflite beside this file. Run it with examples/digits on the PYTHONPATH.

previous, current -> AbsDiff, a custom operator -> average pool
"""

from pathlib import Path

import numpy as np
from tflite_writer import Model, sliding, table

SIDE = 96
CELL = 8
SCALE = 1 / 128

model = Model()
frames = [model.input(name, (1, SIDE, SIDE, 1), SCALE, 0) for name in ("previous", "current")]
noise = model.constant("noise", np.array([12], np.int8), np.array([SCALE]))
change = model.operator("AbsDiff", [*frames, noise], model.tensor("change", (1, SIDE, SIDE, 1), SCALE, 0))
cells = table("Pool2DOptions", filterHeight=CELL, filterWidth=CELL, **sliding("VALID", (CELL, CELL)))
motion = model.tensor("motion", (1, SIDE // CELL, SIDE // CELL, 1), SCALE, 0)
Path(__file__).with_name("model.tflite").write_bytes(
    model.serialize([model.operator("AVERAGE_POOL_2D", [change], motion, cells)])
)
