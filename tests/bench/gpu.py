"""Times `npu-run --target cuda` beside PyTorch, and beside the GPU's own copies.

Our outputs are checked against the model's known ones, or else against the reference target's.

usage: gpu.py [--large] FOLDER...    each with model.tflite, input0.npy and output0.npy; --large adds gpu_networks.py's
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import gpu_peer as peer
import numpy as np
from gpu_networks import CHAINS, Network, large_networks, write_chain, write_model

BATCHES = (1, 8192)
LARGE_BATCH_BYTES = 500 << 20  # Of inputs and outputs: about as much as npu-run takes at once.
CHAIN_BYTES = 128 << 20  # Of each tensor: well past the L2 cache.
CHAIN_PERIOD = 4096


@dataclass
class Times:
    resident: float
    host_to_host: float


def file_options(folder: Path) -> list[str]:
    return [*(f"--input={path}" for path in sorted(folder.glob("input*.npy"))), f"--output={folder / 'output0.npy'}"]


def run_reference(model: Path) -> None:
    subprocess.run(["npu-run", model, "--target=reference", *file_options(model.parent)], check=True)


def time_ours(model: Path, batch: int, repeats: int = peer.REPEATS) -> Times:
    def repeated(path: Path) -> np.ndarray:
        array = np.load(path)
        return np.resize(array, (batch, *array.shape[1:]))

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for path in model.parent.glob("input*.npy"):
            np.save(scratch / path.name, repeated(path))
        options = [f"--repeat={repeats}", f"--report={scratch / 'report.json'}", *file_options(scratch)]
        subprocess.run(["npu-run", model, "--target=cuda", *options], check=True)
        if not np.array_equal(np.load(scratch / "output0.npy"), repeated(model.parent / "output0.npy")):
            sys.exit(f"gpu.py: the outputs of {model} are wrong at batch {batch}")
        report = json.loads((scratch / "report.json").read_text())
        return Times(report["seconds_per_sample"] * batch, report["host_seconds_per_sample"] * batch)


def print_row(name: str, *columns: object) -> None:
    print(f"{name:<16}", *(f"{column:>13}" for column in columns), flush=True)


def compare_resident(model: Path, batch: int, theirs: float) -> None:
    ours = time_ours(model, batch).resident
    print_row(model.parent.name, batch, f"{ours * 1e6:.1f}", f"{theirs * 1e6:.1f}", f"{theirs / ours:.2f}x")


def compare_small(model: Path) -> None:
    network, shape = peer.make_network(model)
    for batch in BATCHES:
        compare_resident(model, batch, peer.peer_seconds(network, peer.random_tensor(batch, *shape[1:])))


def compare_large(net: Network, model: Path) -> None:
    height, width, channels = net.shape
    for batch in net.batches:
        if len(net.layers) == 1:
            theirs = peer.peer_seconds(*peer.make_matmul(batch * height * width, channels))
        else:
            theirs = peer.peer_seconds(peer.make_large_network(net), peer.random_tensor(batch, channels, height, width))
        compare_resident(model, batch, theirs)


def compare_chain(element: str, folder: Path) -> None:
    """The reference checks a short chain, whose tensors are then repeated into those of one long sample."""
    run_reference(write_chain(element, CHAIN_PERIOD, folder))
    arrays = {path: np.load(path) for path in folder.glob("*.npy")}
    length = CHAIN_BYTES // next(iter(arrays.values())).itemsize
    model = write_chain(element, length, folder, with_inputs=False)
    for path, array in arrays.items():
        np.save(path, np.tile(array, length // CHAIN_PERIOD))
    moved = len(arrays) * CHAIN_BYTES
    ours, copy = moved / time_ours(model, 1).resident, moved / peer.copy_seconds(moved)
    print_row(element, f"{ours / 1e9:.0f}", f"{copy / 1e9:.0f}", f"{ours / copy:.0%}")


def compare_host_to_host(model: Path) -> None:
    up, down = (np.load(model.parent / name)[0].nbytes for name in ("input0.npy", "output0.npy"))
    batch = LARGE_BATCH_BYTES // (up + down)
    ours = time_ours(model, batch, repeats=7)
    transfer = peer.transfer_seconds(batch * up, batch * down)
    milliseconds = (f"{seconds * 1e3:.2f}" for seconds in (ours.host_to_host, transfer, ours.resident))
    print_row(model.parent.name, batch, *milliseconds, f"{ours.host_to_host / max(transfer, ours.resident):.2f}x")


def main(scratch: Path) -> None:
    models = [Path(argument, "model.tflite") for argument in sys.argv[1:] if argument != "--large"]
    print_row("data resident", "batch", "ours, us", "PyTorch, us", "speed-up")
    for model in models:
        compare_small(model)
    for net in large_networks() if "--large" in sys.argv else []:
        model = write_model(net, scratch / net.name)
        run_reference(model)
        compare_large(net, model)
        models += [model] if len(net.layers) > 1 else []

    print()
    print_row("element-wise", "ours, GB/s", "a copy, GB/s", "share")
    for element in CHAINS:
        compare_chain(element, scratch / element)

    print()
    print_row("host to host", "batch", "ours, ms", "transfer, ms", "compute, ms", "of the slower")
    for model in models:
        compare_host_to_host(model)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
