// Prints the most multiply-adds that one core does in a second, on int8 and then on float32: the back end's own inner
// loop, on operands that never leave the first cache.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "support/arithmetic/dot-inl.h"

namespace {

namespace simd = npu::simd::HWY_NAMESPACE;

constexpr int kRows = 4;
constexpr int kVectors = 3;
constexpr int64_t kSteps = 64;
constexpr int kPasses = 1000;
constexpr int64_t kWidestVectorBytes = 64;

template <typename Sum, typename Weight>
double measure_once(const uint8_t* inputs, const Weight* weights) {
  const int64_t step_weights = 4 / sizeof(Weight) * kVectors * simd::lanes();
  const uint8_t* const rows[kRows] = {inputs, inputs + 4, inputs + 8, inputs + 12};
  const auto start = std::chrono::steady_clock::now();
  simd::with_tile<kRows, kVectors, decltype(simd::splat(Sum()))>([&](auto& tile) NPU_INLINE_LAMBDA {
    simd::fill(tile, Sum());
    for (int64_t step = 0; step < kSteps * kPasses; ++step) {
      simd::accumulate<simd::Quads::Shared>(tile, rows, step % kSteps * 16, weights + step % kSteps * step_weights);
    }
    // The compiler must not drop the sums. If they were stored, GCC would copy each one in every step.
    simd::for_each_sum(tile, [](auto& sum, int, int) NPU_INLINE_LAMBDA { asm volatile("" : : "X,m"(sum.raw)); });
  });
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return kRows * step_weights * kSteps * kPasses / elapsed.count();
}

template <typename Sum, typename Weight>
double measure() {
  struct alignas(kWidestVectorBytes) {
    Weight weights[kWidestVectorBytes / sizeof(Weight) * kVectors * kSteps];
    uint8_t inputs[kSteps * 16];
  } zeros = {};
  asm volatile("" : : "r"(&zeros) : "memory");  // The compiler must not know them.
  double best = 0;
  for (int round = 0; round < 2000; ++round) best = std::max(best, measure_once<Sum>(zeros.inputs, zeros.weights));
  return best;
}

}  // namespace

int main() { std::printf("%g %g\n", measure<int32_t, int8_t>(), measure<float, float>()); }
