#!/usr/bin/env bash
# qemu.sh FIRMWARE [NPU-EMU-OPTION...]: runs firmware for mps2.ld under QEMU, with npu-emu, from the PATH, as its NPU.
set -euo pipefail
ram=$(mktemp)
trap 'rm -f "$ram"' EXIT

npu-emu --serve "$ram" --ram-address 0x21000000 --ram-size 16M --registers 0x21ff0000 "${@:2}" -- \
  qemu-system-arm -machine mps2-an385,memory-backend=ram -kernel "$1" \
  -object "memory-backend-file,id=ram,size=16M,share=on,mem-path=${ram//,/,,}" \
  -display none -monitor none -serial none -nic none \
  -chardev stdio,id=console -semihosting-config enable=on,chardev=console </dev/null
