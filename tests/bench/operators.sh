# One operator of each family on every target, in int8 and float32. NPU_BENCH_MODELS is a pattern for which to take, from
# SIZE/NAME.TYPE, where the sizes are small, large, thin and tenfold. NPU_SEED gives other windows, axes and weights.
work=build/bench/operators
(install_python peers && PYTHONPATH=tests/tflite:examples/digits python tests/bench/operator_models.py \
  --seed "${NPU_SEED:-1}" $work)
install_cpu_peers
targets=reference,npu,highway
if nvidia-smi -L 2>/dev/null; then targets+=,cuda; else echo "cuda is skipped: there is no NVIDIA GPU"; fi
python tests/bench/operators.py --targets $targets $work/${NPU_BENCH_MODELS:-large/*}.tflite
