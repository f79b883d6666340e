"""Turns a published float PyTorch model into an int8 ONNX one, with a sample input and ONNX Runtime's answer to it."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from onnxruntime import quantization

Sample = dict[str, torch.Tensor]

SENTENCES = [
    "The accelerator multiplies two matrices while the next tile arrives.",
    "A cat slept on the warm windowsill all afternoon.",
    "Interest rates rose for the third month in a row.",
    "Please close the door when you leave!",
    "Which river flows through Budapest, and where does it reach the sea?",
    "She bought flour, eggs and a kilogram of apples.",
    "The match was called off because of heavy snow.",
    "Nobody expected the old bridge to last another century.",
]


def load_resnet50() -> tuple[torch.nn.Module, list[Sample]]:
    """Smooth noise stands in for photographs. For accuracy, calibrate on a few hundred of your own."""
    model = transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50")
    images = [torch.nn.functional.interpolate(torch.randn(1, 3, n, n), 224, mode="bicubic") for n in range(4, 36, 4)]
    return model, [{"pixel_values": image} for image in images]


def load_encoder() -> tuple[torch.nn.Module, list[Sample]]:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = transformers.AutoModel.from_pretrained(name, add_pooling_layer=False)
    tokenize = transformers.AutoTokenizer.from_pretrained(name)
    options = {"padding": "max_length", "max_length": 32, "return_token_type_ids": False, "return_tensors": "pt"}
    return model, [dict(tokenize(sentence, **options)) for sentence in SENTENCES]


def to_arrays(sample: Sample) -> dict[str, np.ndarray]:
    return {name: tensor.numpy() for name, tensor in sample.items()}


class Calibration:
    """Hands samples to the quantizer."""

    def __init__(self, samples: list[Sample]) -> None:
        self.remaining: Iterator[dict[str, np.ndarray]] = map(to_arrays, samples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.remaining, None)


def main() -> None:
    loaders = {"resnet50": load_resnet50, "encoder": load_encoder}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=loaders)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    folder = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(1)
    model, samples = loaders[arguments.model]()

    torch.onnx.export(model.eval(), (), folder / "float.onnx", kwargs=samples[0], verbose=False)
    # The encoder adds a mask of -3e38 to its attention scores, and no 8-bit grid holds both. So its sums stay floats.
    operators = ["MatMul", "Gemm", "Gather"] if arguments.model == "encoder" else None
    quantization.quantize_static(
        folder / "float.onnx",
        folder / "model.onnx",
        Calibration(samples),
        per_channel=True,
        op_types_to_quantize=operators,
    )

    inputs = to_arrays(samples[0])
    for i, array in enumerate(inputs.values()):
        np.save(folder / f"input{i}.npy", array)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    for prefix, file in (("float_output", "float.onnx"), ("output", "model.onnx")):
        for i, array in enumerate(onnxruntime.InferenceSession(folder / file, options).run(None, inputs)):
            np.save(folder / f"{prefix}{i}.npy", array)


if __name__ == "__main__":
    main()
