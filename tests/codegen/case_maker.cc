#include "tests/codegen/case_maker.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "codegen/ir/verify.h"
#include "support/base/diagnostic.h"

namespace npu::testing {
namespace {

template <typename Value>
void fill(ElementType type, std::span<uint8_t> bytes, const Value& value) {
  for (int64_t i = 0; i < std::ssize(bytes) / byte_size(type); ++i) ir::store_value(type, bytes.data(), i, value());
}

}  // namespace

std::string CaseMaker::fresh_name() const { return format("{}/t{}", name, graph.tensors.size()); }

ir::TensorId CaseMaker::input(const TensorType& type, std::optional<Quantization> quantization) {
  return graph.inputs.emplace_back(graph.add({fresh_name(), type, quantization}));
}

ir::TensorId CaseMaker::constant(const TensorType& type, Interval range) {
  auto bytes = std::make_shared<Bytes>(type.bytes());
  fill(type.element, *bytes, [&] { return random.one_in(16) ? extreme_value(range) : any_value(range); });
  return graph.add({fresh_name(), type, std::nullopt, bytes});
}

ir::TensorId CaseMaker::constant(const TensorType& type) {
  auto bytes = std::make_shared<Bytes>(type.bytes());
  const bool has_extremes = !is_float(type.element);
  fill(type.element, *bytes,
       [&] { return has_extremes && random.one_in(16) ? extreme_value(type.element) : any_value(type.element); });
  return graph.add({fresh_name(), type, std::nullopt, bytes});
}

ir::Value CaseMaker::any_value(ElementType type) {
  if (is_float(type)) {
    const auto digits = static_cast<float>(random.between(-(1 << 24), 1 << 24));
    return ir::from_float(std::ldexp(digits, static_cast<int>(random.between(-26, -20))));
  }
  if (type != ElementType::I64) return any_value(value_range(type));
  const int64_t high = random.between(INT32_MIN, INT32_MAX);
  const int64_t bits = high << 32 | random.between(0, UINT32_MAX);
  return bits >> random.between(0, 63);
}

ir::Value CaseMaker::extreme_value(ElementType type) {
  if (is_float(type)) {
    using Limits = std::numeric_limits<float>;
    const auto size =
        random.pick({0.0F, 0.5F, 0.49999997F, 1.0F, 1.5F, 2.5F, 8388607.5F, 88.5F, 103.0F, 0x1p31F, 0x1p63F, 1e-40F,
                     Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
    return ir::from_float(random.one_in(2) ? size : -size);
  }
  if (type != ElementType::I64) return extreme_value(value_range(type));
  const int64_t power = int64_t{1} << random.between(0, 62);
  const auto near = random.pick<int64_t>({INT64_MIN + 1, INT64_MAX - 1, 0, power, -power});
  return near + random.between(-1, 1);
}

int64_t CaseMaker::any_value(Interval range) {
  const int64_t value = random.between(range.min, range.max);
  const bool is_wide = range.contains(Interval{-(1 << 20), 1 << 20});
  return is_wide && random.one_in(2) ? value >> random.between(0, 31) : value;
}

int64_t CaseMaker::extreme_value(Interval range) {
  const int64_t power = int64_t{1} << random.between(0, 31);
  const auto near = random.pick<int64_t>({range.min, range.max, 0, power, -power});
  return std::clamp(near + random.between(-1, 1), range.min, range.max);
}

int64_t CaseMaker::awkward_extent(int64_t limit) {
  const int64_t near_a_power = (int64_t{1} << random.between(1, 7)) + random.between(-1, 1);
  return near_a_power <= limit && !random.one_in(4) ? near_a_power : random.between(1, limit);
}

Shape CaseMaker::broadcast_from(Shape shape) {
  for (int64_t& extent : shape) extent = random.one_in(2) ? 1 : extent;
  return shape;
}

Case CaseMaker::finish() && {
  with_context(name, [&] { ir::verify(graph); });
  Batch inputs = make_outputs(graph.ports(graph.inputs), {.samples = 2, .has_sample_dimension = true});
  for (size_t port = 0; port < inputs.arrays.size(); ++port) {
    const ElementType type = inputs.arrays[port].type.element;
    fill(type, inputs.sample(port, 0), [&] { return any_value(type); });
    fill(type, inputs.sample(port, 1), [&] { return random.one_in(8) ? any_value(type) : extreme_value(type); });
  }
  return {std::move(name), std::move(graph), std::move(inputs)};
}

}  // namespace npu::testing
