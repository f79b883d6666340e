// Element-wise operations. Their operands lose their zero points first.
#include "emu/ethos_u/output.h"
#include "emu/ethos_u/scaling.h"
#include "support/arithmetic/scalar.h"

namespace npu::ethos_u {
namespace {

Values broadcast(const Registers& r, const Values& ifm2) {
  Values all;
  all.reserve(r.ofm_height * r.ofm_width * r.ofm_depth);
  for (int64_t y = 0; y < r.ofm_height; ++y) {
    for (int64_t x = 0; x < r.ofm_width; ++x) {
      const auto pixel = ifm2.begin() + (y % r.ifm2_height * r.ifm2_width + x % r.ifm2_width) * r.ifm2_depth;
      r.ifm2_depth == 1 ? all.insert(all.end(), r.ofm_depth, *pixel)
                        : all.insert(all.end(), pixel, pixel + r.ofm_depth);
    }
  }
  return all;
}

Values read_second_operand(Machine& m, int64_t count) {
  const Registers& r = m.registers;
  const int64_t zero = element_value(r.ifm2_precision_type, r.ifm2_zero_point);
  if (r.ifm2_broadcast_scalar == 0) return broadcast(r, widen(read_ifm2(m), zero));
  Values repeated(count, element_value(r.ifm2_precision_type, r.ifm2_scalar) - zero);
  return repeated;
}

// Brings the operands of a sum to one scale. With a 32-bit scale, both first gain the bits that TFLite gives them, and
// the other is halved.
void align(const Registers& r, Values& a, Values& b) {
  if (r.ifm_precision_scaling == InputScaling::Both16) {
    for (int64_t& value : a) value *= static_cast<uint16_t>(r.opa_scale_scale);
    for (int64_t& value : b) value *= r.opb_scale;
    return;
  }
  const int headroom = byte_size(element_of(r.ifm_precision_type)) == 1 ? 20 : 15;
  const Scale scale{r.opa_scale_scale, r.opa_scale_shift + headroom};
  const bool scales_a = r.ifm_precision_scaling == InputScaling::A32;
  for (int64_t& value : scales_a ? a : b) value = apply(scale, r.ifm_precision_rounding, value << headroom);
  for (int64_t& value : scales_a ? b : a) value <<= headroom - 1;
}

// With 32 bits on either side, only the shift applies.
Scale result_scale(const Registers& r) {
  const bool is_wide =
      byte_size(element_of(r.ifm_precision_type)) > 2 || byte_size(element_of(r.ofm_precision_type)) > 2;
  return {is_wide ? 1 : global_scale(r).multiplier, global_scale(r).shift};
}

void compute(const Registers& r, Arithmetic operation, Values& a, const Values& b) {
  const auto scaled = [scale = result_scale(r), rounding = r.ofm_precision_rounding](int64_t value) {
    return apply(scale, rounding, value);
  };
  const auto unary = [&](const auto& function) { std::ranges::transform(a, a.begin(), function); };
  const auto binary = [&](const auto& function) { std::ranges::transform(a, b, a.begin(), function); };
  switch (operation) {
    case Arithmetic::Mul:
      return binary([&](int64_t x, int64_t y) { return scaled(x * y); });
    case Arithmetic::Add:
      return binary([&](int64_t x, int64_t y) { return scaled(x + y); });
    case Arithmetic::Sub:
      return binary([&](int64_t x, int64_t y) { return scaled(x - y); });
    case Arithmetic::Min:
      return binary(scalar::i64::minimum);
    case Arithmetic::Max:
      return binary(scalar::i64::maximum);
    case Arithmetic::Lrelu:
      return unary([&](int64_t x) { return x < 0 ? scaled(x) : x; });
    case Arithmetic::Abs:
      return unary([&](int64_t x) { return scaled(std::abs(x)); });
    case Arithmetic::Clz:
      return unary([](int64_t x) { return scalar::count_leading_zeros(scalar::saturate(x)); });
    case Arithmetic::Shr:
      return binary([&](int64_t x, int64_t y) { return apply({1, y & 63}, r.ofm_precision_rounding, x); });
    case Arithmetic::Shl:
      return binary([](int64_t x, int64_t y) { return scalar::shift_left(scalar::saturate(x), scalar::saturate(y)); });
  }
}

}  // namespace

void execute(Machine& m, const NPU_OP_ELEMENTWISE& op) {
  const Registers& r = m.registers;
  require_equal_depths(r);
  Output output(m);
  Values a = widen(read_ifm(m, r.ofm_height, r.ofm_width), element_value(r.ifm_precision_type, r.ifm_zero_point));
  Values b;
  if (formulas::is_binary(static_cast<int>(op.operation)) != 0) {
    b = read_second_operand(m, output.count());
    if (r.ifm2_broadcast_reversed != 0) std::swap(a, b);
  }
  if (op.operation == Arithmetic::Add || op.operation == Arithmetic::Sub) align(r, a, b);
  compute(r, op.operation, a, b);
  output.write(std::move(a));
}

}  // namespace npu::ethos_u
