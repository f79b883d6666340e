#!/usr/bin/env bash
# Compiles a model for several array and scratchpad sizes, and plots its cycles. See README.md.
set -euo pipefail
(($# >= 2)) || { echo "usage: sweep.sh MODEL FOLDER [NPU-CC-OPTION...]" >&2 && exit 2; }
model=$1 folder=$2
mkdir -p "$folder"

echo array_size,scratchpad_kib,cycles,array_percent | tee "$folder/sweep.csv"
for array in 8 16 32 64; do
  for kib in 16 32 64 128 256 512 1024; do
    printf 'base = pulse-256\narray_size = %d\nscratchpad_bytes = %d KiB\n' $array $kib >"$folder/sweep.cfg"
    # The total is the last row. A machine that the model does not fit on gets an error, and no point.
    report=$(npu-cc "$model" -mcpu="$folder/sweep.cfg" --report "${@:3}") || continue
    grep ' total$' <<<"$report" | awk -v OFS=, -v array=$array -v kib=$kib 'END { print array, kib, $1, $2 + 0 }' |
      tee -a "$folder/sweep.csv"
  done
done
awk -F, -f "$(dirname "$0")/plot.awk" "$folder/sweep.csv" >"$folder/sweep.svg"
