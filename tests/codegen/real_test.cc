// The functions of floats, against the C library's in double precision.
#include "codegen/lower/real.h"

#include <cmath>
#include <numbers>

#include "codegen/import/float16.h"
#include "codegen/lower/quantized/scaling.h"
#include "support/arithmetic/scalar.h"
#include "tests/harness/testing.h"

namespace npu::lower {
namespace {

// The greatest error over both signs and sizes from 2^-30 to 80, relative to the true value or to `floor`.
double worst_error(Term (*function)(Term), double (*truth)(double), double floor = 0) {
  std::vector<float> xs;
  for (int step = -30 * 256; step < 6.32 * 256; ++step) {
    const float size = std::exp2(static_cast<float>(step) / 256);
    xs.insert(xs.end(), {size, -size});
  }
  ir::Graph graph;
  Builder builder(graph, "test");
  const std::vector<float> ys =
      builder.floats(builder.map("y", ElementType::F32, function, builder.constant("x", {std::ssize(xs)}, xs)));
  double worst = 0;
  for (size_t i = 0; i < xs.size(); ++i) {
    const double error = std::abs(ys[i] - truth(xs[i])) / std::max(std::abs(truth(xs[i])), floor);
    if (!(error <= worst)) worst = error;
  }
  return worst;
}

TEST_CASE("float functions are within a millionth") {
  CHECK(worst_error(exp, std::exp) < 2e-7);
  CHECK(worst_error(tanh, std::tanh) < 1e-6);
  CHECK(worst_error([](Term x) { return log(abs(x)); }, [](double x) { return std::log(std::abs(x)); }) < 1e-6);
  CHECK(worst_error(sin, std::sin, 1) < 1e-6);
  CHECK(worst_error([](Term x) { return cos(x * 0x1p33); }, [](double x) { return std::cos(x * 0x1p33); }, 1) < 1e-6);
  CHECK(worst_error(erf, std::erf, 1) < 1e-6);
  CHECK(worst_error(logistic, [](double x) { return 1 / (1 + std::exp(-x)); }) < 1e-6);
  CHECK(worst_error(gelu, [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }, 1) < 1e-6);
  CHECK(worst_error(
            gelu_by_tanh,
            [](double x) {
              return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
            },
            1) < 1e-6);
}

TEST_CASE("an activation with no upper bound lets the greatest i64 through") {
  ir::Graph graph;
  Builder builder(graph, "test");
  const View x = builder.constant("x", {ElementType::I64, {3}}, Shape{-5, 7, INT64_MAX});
  const auto relu = [](Term term) {
    return quantized::activate(term, {.type = ElementType::I64, .activation = quantized::Activation::Relu});
  };
  CHECK(builder.integers(builder.map("y", ElementType::I64, relu, x)) == Shape{0, 7, INT64_MAX});
}

TEST_CASE("each float of 16 bits keeps its value") {
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = bits >> 10;
    const double value = std::ldexp(exponent == 0 ? bits : 1024 + bits % 1024, std::max(exponent, 1) - 25);
    REQUIRE(from_float16(bits) == value);
    REQUIRE(from_float16(bits | 0x8000) == -value);
  }
  CHECK(from_float16(0xfc00) == -INFINITY);
  CHECK(std::isnan(from_float16(0x7c01)));
}

TEST_CASE("exp at the ends of its range") {
  CHECK(scalar::f32::exp(0) == 1);
  CHECK(scalar::f32::exp(-INFINITY) == 0);
  CHECK(scalar::f32::exp(-103.2F) == 0x1p-149F);
  CHECK(std::isfinite(scalar::f32::exp(88.72F)));
  CHECK(scalar::f32::exp(88.73F) == INFINITY);
  CHECK(std::isnan(scalar::f32::exp(NAN)));
}

}  // namespace
}  // namespace npu::lower
