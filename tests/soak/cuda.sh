# The sweeps with fresh seeds, on the GPU if there is one and else simulated. With a GPU also the shared models at
# three batch sizes, random graphs, and NVIDIA's checks for stray accesses and races.

test_cuda=build/tests/codegen/cuda/test-cuda
suite=host
if nvidia-smi -L 2>/dev/null; then suite=gpu; else echo "there is no NVIDIA GPU, so the kernels are simulated"; fi
seq 12 | NPU_CACHE_BYTES=0 xargs -P "$jobs" -I SEED \
  $test_cuda --test-suite=$suite --test-case='*sweeps*' --rand-seed=SEED --minimal
echo "12 seeds match the reference"
[[ $suite == gpu ]] || exit 0

npu-check --fuzz 5000 --targets cuda
for tool in memcheck racecheck; do
  compute-sanitizer --tool $tool --error-exitcode 1 $test_cuda --test-suite=gpu --test-case='*sweeps*,*any size' --minimal
done

models=${NPU_MODELS_DIR:-../shared/models}
[[ -d $models ]] || { echo "skipped: there are no models in $models" && exit 0; }
install_python gpu
find "$models" -name input0.npy -not -path '*/refuse/*' -printf '%h\0' | xargs -0 python3 tests/soak/cuda_models.py
