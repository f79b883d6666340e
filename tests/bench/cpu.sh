# The highway target beside XNNPACK and OpenVINO, at batch 1. NPU_BENCH_MODELS lists .tflite files to time in place of
# the MLPerf Tiny models, and NPU_BENCH_THREADS gives each side more threads than one.
install_python peers
pip install -q --disable-pip-version-check --no-deps openvino==2026.5.1  # Its one missing dependency is telemetry.
read -ra models <<<"${NPU_BENCH_MODELS:-}"
((${#models[@]})) || models=("${NPU_MODELS_DIR:-../shared/models}"/tiny/*/model.tflite)
[[ -f ${models[0]} || -n ${NPU_BENCH_MODELS:-} ]] || models=(examples/digits/model.tflite)
python tests/bench/cpu.py --threads "${NPU_BENCH_THREADS:-1}" "${models[@]}"
