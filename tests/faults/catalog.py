"""Reads the faults, one to a section of the .ini files in this folder.

file, text   a source file, and a piece of it that occurs just once
fault        what replaces that piece: the same code, but wrong where SEEDED is true
model        what to check, as a path from this folder
target       where the fault shows
blame        the operator that goes wrong first, as follows from the fault and the model
pass         for a fault in the optimiser, the pass that holds it
"""

import configparser
import zlib
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Fault:
    name: str
    file: str
    text: str
    fault: str
    model: Path
    target: str
    blame: str
    faulty_pass: str | None

    @property
    def number(self) -> int:
        """What NPU_FAULT holds to pick it. A new fault renumbers no other, so few files are compiled again."""
        return zlib.crc32(self.name.encode()) >> 1


def read_faults() -> list[Fault]:
    faults = []
    for path in sorted(FOLDER.glob("*.ini")):
        parser = configparser.ConfigParser(interpolation=None, delimiters="=")
        parser.read(path)
        for name in parser.sections():
            row = parser[name]
            edit = row["file"], row["text"], row["fault"]
            model = (FOLDER / row["model"]).resolve()
            faults.append(Fault(f"{path.stem}/{name}", *edit, model, row["target"], row["blame"], row.get("pass")))
    return faults
