# The CUDA target beside PyTorch, on large networks and matrix products, and on the MLPerf Tiny models if they are
# here, or else on the example. Then element-wise chains beside a copy, and whole batches from host to host.

if ! nvidia-smi -L 2>/dev/null; then
  echo "skipped: there is no NVIDIA GPU"
  exit 0
fi

models=("${NPU_MODELS_DIR:-../shared/models}"/tiny/*)
[[ -d ${models[0]} ]] || models=(examples/digits)
install_python gpu
python3 tests/bench/gpu.py --large "${models[@]}"
