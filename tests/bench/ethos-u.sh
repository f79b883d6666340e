# The Ethos-U emulator on one sample, with its sanitizer: the whole process, which loads the model and expands its
# weights; and each further sample. The first is the least of NPU_BENCH_RUNS (20). The emulator has one thread.
source tests/bench/stopwatch.bash
install_python vela
models=$(realpath "${NPU_MODELS_DIR:-../shared/models}")
work=$PWD/build/bench/ethos-u
rm -rf "$work" && mkdir -p "$work" && cd "$work"

# The stopwatch adds "-o out".
run_once() { npu-run "$1" --target npu --input one.npy --output "$3"; }

printf '%-20s %-14s %-12s %12s %12s\n' model accelerator optimised 'process, ms' 'sample, ms'
for model in tiny/kws tiny/vww int8/person_detect int8/mobilenet_v2; do
  python -c 'import sys, numpy; numpy.save("one.npy", numpy.load(sys.argv[1])[:1])' "$models/$model/input0.npy"
  for setting in 'ethos-u55-128 Size' 'ethos-u55-256 Performance' 'ethos-u65-512 Performance'; do
    read -r cpu goal <<<"$setting"
    vela "$models/$model/model.tflite" --accelerator-config "$cpu" --optimise "$goal" --output-dir . >vela.log
    process=$(least_microseconds "${NPU_BENCH_RUNS:-20}" run_once model_vela.tflite)
    npu-run model_vela.tflite --target npu --input one.npy --output out --repeat 9 --report report.json
    sample=$(sed -n 's/.*"seconds_per_sample": \([^,]*\).*/\1/p' report.json)
    awk -v row="$(printf '%-20s %-14s %-12s' "${model#*/}" "$cpu" "$goal")" -v process="$process" -v sample="$sample" \
      'BEGIN { printf "%s %12.1f %12.2f\n", row, process / 1000, sample * 1000 }'
  done
done
