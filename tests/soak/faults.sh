# Faults seeded one at a time in a copy of the toolchain. CUDA's are skipped where there is no GPU.

tests/faults/build
python3 -B tests/faults/run.py build-faults/build/bin/npu-check "${NPU_FAULTS:-*}" --jobs "$jobs"
