# The emulator beside XNNPACK and LiteRT's reference kernels. NPU_BENCH_MODELS lists .tflite files to time in place of
# the shared ones.
read -ra models <<<"${NPU_BENCH_MODELS:-}"
((${#models[@]})) || models=("${NPU_MODELS_DIR:-../shared/models}"/{tiny,int8}/*/model.tflite)
[[ -f ${models[0]} || -n ${NPU_BENCH_MODELS:-} ]] || models=(examples/digits/model.tflite)

install_cpu_peers
python tests/bench/emulator.py "${models[@]}"
