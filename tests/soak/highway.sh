# The Highway back end on other random cases, built by Clang, on each x86 target that this CPU has, and on NEON.
export NPU_CACHE_DIR=$PWD/build/test-cache
check_cases() { build/tests/codegen/highway/test-highway --test-case='every case*,exported*' "$@"; }

for seed in {1..20}; do check_cases --rand-seed="$seed"; done
CXX=clang++-19 check_cases

# Each is a feature in /proc/cpuinfo, and the oldest CPU whose Highway target needs it.
for target in sse2:x86-64 ssse3:core2 aes:'westmere -maes' avx2:'haswell -maes' avx512bw:skylake-avx512; do
  if grep -qw "${target%:*}" /proc/cpuinfo; then
    NPU_HIGHWAY_FLAGS=-march=${target#*:} check_cases
  else
    echo "skipped: this CPU has no ${target%:*}"
  fi
done

export NPU_CROSS_RUNNER=$PWD/tests/codegen/highway/run-on-neon
cd build/tests/codegen/highway && ./test-highway --test-case='another CPU*'
