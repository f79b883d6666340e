#!/usr/bin/env bash
# From a float PyTorch model to a checked NPU program. It needs the tools on the PATH, and the Python packages of
# tests/requirements/pytorch.txt.
#
#   run.sh resnet50|encoder FOLDER
set -euo pipefail

python "$(dirname "$0")/export.py" "$1" "$2"
cd "$2"
inputs=(input*.npy)
npu-check model.onnx "${inputs[@]/#/--input=}"
npu-cc model.onnx -o model.elf
npu-emu model.elf "${inputs[@]/#/--input=}" --output result.npy --report report.json
