// The vector arithmetic against the scalar, on awkward values, for each of Highway's targets that this CPU runs.
#include <bit>
#include <cmath>
#include <vector>

#include "codegen/ir/expression.h"
#include "support/arithmetic/scalar.h"
#include "support/base/bytes.h"
#include "tests/harness/testing.h"

#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_DISABLED_TARGETS (HWY_SCALAR | HWY_ALL_SVE | HWY_RVV | HWY_AVX3_SPR | HWY_AVX3_ZEN4 | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/codegen/highway/arithmetic_test.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "support/arithmetic/float-inl.h"

HWY_BEFORE_NAMESPACE();
namespace npu::simd::HWY_NAMESPACE {
namespace {

using ir::Lane;
using ir::Opcode;
using ir::Value;

// Here every lane's values travel as the IR keeps them.
Vector as_i32(Longs values) { return hn::ConcatEven(Int32s(), as_vector(upper(values)), as_vector(lower(values))); }
Floats as_f32(Longs values) { return from_bits(as_i32(values)); }
Longs as_values(Longs x) { return x; }
Longs as_values(Vector x) { return to_i64(x); }
Longs as_values(Floats x) { return to_i64(as_vector(x)); }

template <typename V>
V compute_in_any_lane(Opcode opcode, V a, V b, V c) {
  if (opcode == Opcode::Add) return add(a, b);
  if (opcode == Opcode::Subtract) return subtract(a, b);
  if (opcode == Opcode::Multiply) return multiply(a, b);
  if (opcode == Opcode::Divide) return divide(a, b);
  if (opcode == Opcode::Minimum) return minimum(a, b);
  if (opcode == Opcode::Maximum) return maximum(a, b);
  if (opcode == Opcode::Less) return less(a, b);
  if (opcode == Opcode::Equal) return equal(a, b);
  return opcode == Opcode::Select ? select(a, b, c) : clamp(a, b, c);
}

template <typename V>
V compute_integers(Opcode opcode, V a, V b, V c) {
  if (opcode == Opcode::ShiftLeft) return shift_left(a, b);
  if (opcode == Opcode::ShiftRight) return shift_right(a, b);
  return compute_in_any_lane(opcode, a, b, c);
}

Vector compute_i32(Opcode opcode, Longs wide, Vector b, Vector c) {
  const Vector a = as_i32(wide);
  if (opcode == Opcode::ShiftLeftSaturating) return shift_left_saturating(a, b);
  if (opcode == Opcode::ShiftRightRounding) return shift_right_rounding(a, b);
  if (opcode == Opcode::MultiplyHigh) return multiply_high(a, b);
  if (opcode == Opcode::DivideRounding) return divide_rounding(a, b);
  if (opcode == Opcode::CountLeadingZeros) return count_leading_zeros(a);
  if (opcode == Opcode::Rescale) return rescale(a, b, c);
  if (opcode == Opcode::RescaleOnce) return rescale_once(a, b, c);
  if (opcode == Opcode::RescaleWide) return rescale_wide(wide, b, c);
  return compute_integers(opcode, a, b, c);
}

Floats compute_f32(Opcode opcode, Floats a, Floats b, Floats c) {
  if (opcode == Opcode::Floor) return floor(a);
  if (opcode == Opcode::Round) return round(a);
  if (opcode == Opcode::Exp) return exp(a);
  if (opcode == Opcode::Sqrt) return sqrt(a);
  return compute_in_any_lane(opcode, a, b, c);
}

Longs compute(Opcode opcode, Lane lane, Longs a, Longs b, Longs c) {
  if (lane == Lane::I32) return as_values(compute_i32(opcode, a, as_i32(b), as_i32(c)));
  if (lane == Lane::F32) return as_values(compute_f32(opcode, as_f32(a), as_f32(b), as_f32(c)));
  return compute_integers(opcode, a, b, c);
}

Longs convert(Longs x, Lane from, Lane to) {
  if (from == Lane::I32) return to == Lane::I64 ? to_i64(as_i32(x)) : as_values(to_f32(as_i32(x)));
  if (from == Lane::I64) return to == Lane::I32 ? as_values(to_i32(x)) : as_values(to_f32(x));
  return to == Lane::I32 ? as_values(to_i32(as_f32(x))) : to_i64(as_f32(x));
}

std::vector<Value> awkward_values(Lane lane) {
  std::vector<Value> values;
  const auto add_both_signs = [&](Value value) {
    const Value negated = lane == Lane::F32 ? value ^ 0x80000000 : scalar::i64::subtract(0, value);
    for (const Value each : {value, negated}) values.push_back(lane == Lane::I32 ? static_cast<int32_t>(each) : each);
  };
  const auto add_neighbours = [&](Value value) {
    for (const Value step : {-1, 0, 1}) add_both_signs(scalar::i64::add(value, step));
  };
  if (lane == Lane::F32) {
    for (const float x : {0x1p-149F, 0x1p-126F, 0.5F, 1.00390625F, 2.5F, 88.7F, 103.F, 0x1p23F, 0x1p31F, 0x1p63F}) {
      add_neighbours(ir::from_float(x));
    }
    add_neighbours(ir::from_float(INFINITY));
    return values;
  }
  add_both_signs(1234567891);
  for (const int bit : {0, 2, 5, 6, 15, 16, 30, 31}) add_neighbours(Value{1} << bit);
  if (lane == Lane::I32) return values;
  for (const Value value : {Value{1} << 32, Value{0x4000'0040'0000'0000}, INT64_MIN}) add_neighbours(value);
  return values;
}

bool same(Lane lane, Value a, Value b) {
  if (lane != Lane::F32) return a == b;
  return ir::to_float(a) == ir::to_float(b) || (std::isnan(ir::to_float(a)) && std::isnan(ir::to_float(b)));
}

// Tries each awkward value of lane `from` as the first argument, with each pair of the others.
template <typename Twin, typename Original>
std::string first_difference(Lane from, Lane to, const std::vector<Value>& seconds, const std::vector<Value>& thirds,
                             const Twin& twin, const Original& original) {
  std::vector<Value> firsts = awkward_values(from);
  firsts.resize(round_up(std::ssize(firsts), kLanes));
  for (size_t start = 0; start < firsts.size(); start += kLanes) {
    for (size_t pair = 0; pair < seconds.size() * thirds.size(); ++pair) {
      const Value b = seconds[pair / thirds.size()];
      const Value c = thirds[pair % thirds.size()];
      Value results[kLanes];
      store(as_values(twin(load(&firsts[start]), splat(b), splat(c))), results);
      for (int lane = 0; lane < kLanes; ++lane) {
        const Value a = firsts[start + lane];
        if (!same(to, results[lane], original(a, b, c))) return format("({}, {}, {}) gives {}", a, b, c, results[lane]);
      }
    }
  }
  return "";
}

void check_opcode(Opcode opcode, Lane lane) {
  INFO(name(opcode), " on ", name(lane));
  const std::vector<Value> unused = {0};
  const std::vector<Value> values = awkward_values(lane);
  const std::vector<Value> thirds = is_rescale(opcode) ? std::vector<Value>{-31, -30, -8, -1, 0, 1, 14, 15, 30, 31}
                                                       : std::vector{values[3], values[14], values.back()};
  const auto twin = [&](Longs a, Longs b, Longs c) HWY_ATTR { return compute(opcode, lane, a, b, c); };
  const auto original = [&](Value a, Value b, Value c) { return ir::compute(opcode, lane, a, b, c); };
  CHECK(first_difference(opcode == Opcode::RescaleWide ? Lane::I64 : lane, lane, arity(opcode) > 1 ? values : unused,
                         arity(opcode) > 2 ? thirds : unused, twin, original) == "");
}

void check_conversion(Lane from, Lane to) {
  INFO(name(from), " to ", name(to));
  const auto twin = [&](Longs a, Longs, Longs) HWY_ATTR { return convert(a, from, to); };
  const auto original = [&](Value a, Value, Value) { return ir::convert(a, from, to); };
  CHECK(first_difference(from, to, {0}, {0}, twin, original) == "");
}

void check_multiply_add() {
  const std::vector<Value> values = awkward_values(Lane::F32);
  const auto twin = [](Longs a, Longs b, Longs c) HWY_ATTR { return multiply_add(as_f32(a), as_f32(b), as_f32(c)); };
  const auto original = [](Value a, Value b, Value c) {
    return ir::from_float(scalar::f32::multiply_add(ir::to_float(a), ir::to_float(b), ir::to_float(c)));
  };
  CHECK(first_difference(Lane::F32, Lane::F32, values, values, twin, original) == "");
}

void check_bf16() {
  const auto twin = [](Longs a, Longs, Longs) HWY_ATTR { return from_bf16(to_bf16(as_f32(a))); };
  const auto original = [](Value a, Value, Value) {
    return ir::from_float(scalar::f32::from_bf16(scalar::f32::to_bf16(ir::to_float(a))));
  };
  CHECK(first_difference(Lane::F32, Lane::F32, {0}, {0}, twin, original) == "");
}

// Each power of two from where results are zero, through the denormals, to where they are infinite.
void check_exp() {
  int64_t differences = 0;
  for (int step = -106 * 256; step < 91 * 256; ++step) {
    const float x = static_cast<float>(step) / 256;
    differences += hn::GetLane(exp(splat(x))) == scalar::f32::exp(x) ? 0 : 1;
  }
  CHECK(differences == 0);
}

void check_twins() {
  constexpr Lane kEachLane[] = {Lane::I32, Lane::I64, Lane::F32};
  MESSAGE(std::string_view(hwy::TargetName(HWY_TARGET)));
  for (const Lane lane : kEachLane) {
    for (int i = 0; i < ir::kOpcodeCount; ++i) {
      const auto opcode = static_cast<Opcode>(i);
      const bool has_twin = arity(opcode) > 0 && opcode != Opcode::Convert && opcode != Opcode::Table;
      if (has_twin && works_in(opcode, lane)) check_opcode(opcode, lane);
    }
    for (const Lane to : kEachLane) {
      if (to != lane) check_conversion(lane, to);
    }
  }
  check_multiply_add();
  check_bf16();
  check_exp();
}

}  // namespace
}  // namespace npu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npu::simd {

HWY_EXPORT(check_twins);

TEST_CASE("each vector function is its scalar twin, on every target") {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(std::string_view(hwy::TargetName(target)));
    hwy::SetSupportedTargetsForTest(target);
    HWY_DYNAMIC_DISPATCH(check_twins)();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace npu::simd
#endif
