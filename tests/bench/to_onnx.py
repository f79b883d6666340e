"""Converts TFLite models to ONNX, with their quantization, so that ONNX Runtime can be timed on them.

TensorFlow does not share a process with LiteRT, so this runs before the benchmark, and keeps its results.
"""

import hashlib
import sys
from pathlib import Path


def converted_path(model: Path, folder: Path) -> Path:
    return folder / f"{hashlib.sha256(model.read_bytes()).hexdigest()}.onnx"


def convert(model: Path, destination: Path) -> None:
    import tf2onnx  # It takes seconds, and most runs find nothing to convert.

    try:
        tf2onnx.convert.from_tflite(str(model), opset=17, output_path=str(destination))
    except Exception as error:  # It has no one type for what it cannot convert.
        print(f"{model}: not converted to ONNX: {error!r:.200}", file=sys.stderr)


def main() -> None:
    folder, *models = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    for model in models:
        if not converted_path(model, folder).exists():
            convert(model, converted_path(model, folder))


if __name__ == "__main__":
    main()
