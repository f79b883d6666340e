"""Packs fixtures, so that the same files always give the same bytes."""

import gzip
import tarfile
from collections.abc import Sequence
from pathlib import Path


def without_history(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def pack(folder: Path, parts: Sequence[str], archive: Path) -> None:
    with gzip.GzipFile(archive, "wb", mtime=0) as file, tarfile.open(fileobj=file, mode="w") as tar:
        for part in parts:
            tar.add(folder / part, part, filter=without_history)
