# The Highway back end on other random cases, built by Clang, on each x86 target that this CPU has, and on NEON and SVE.
export NPU_CACHE_DIR=$PWD/build/test-cache
check_cases() { build/tests/codegen/highway/test-highway --test-case='every c*,exported*' "$@"; }

for seed in {1..3}; do check_cases --rand-seed="$seed"; done
CXX=clang++-19 check_cases

# Under the loosest flags that each compiler is allowed.
for compiler in 'g++ -ffast-math' 'clang++-19 -ffast-math -fno-finite-math-only'; do
  CXX=$compiler check_cases --test-case-exclude='exported*'
done

# Each is a feature in /proc/cpuinfo, and the oldest CPU whose Highway target needs it.
for target in sse2:x86-64 ssse3:core2 aes:'westmere -maes' avx2:'haswell -maes' avx512bw:skylake-avx512; do
  if grep -qw "${target%:*}" /proc/cpuinfo; then
    NPU_HIGHWAY_FLAGS="-O1 -march=${target#*:}" check_cases
  else
    echo "skipped: this CPU has no ${target%:*}"
  fi
done

# check_arm FLAGS BYTES...: one build, run with SVE vectors of each length.
export NPU_CROSS_RUNNER=$PWD/tests/codegen/highway/run-on-arm
check_arm() {
  echo "-- $1"
  ARM_FLAGS=$1 ARM_CPUS=$(printf 'max,sve-default-vector-length=%s ' "${@:2}") ./test-highway --test-case='another CPU*'
}
cd build/tests/codegen/highway

# With no flags, exported source is built for each of Arm's targets.
npu-cc "$OLDPWD/examples/digits/model.tflite" --target highway -o digits.cc
aarch64-linux-gnu-g++ -std=c++20 -O1 -Wall -Wextra -Werror -I . @highway-headers -c digits.cc

check_arm -march=armv8.2-a+crypto+dotprod 16
check_arm -march=armv8.2-a+sve 16 32 64 256
check_arm '-march=armv8.4-a+sve -msve-vector-bits=256' 32
check_arm '-march=armv8.6-a+sve2 -msve-vector-bits=128' 16
