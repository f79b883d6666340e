#include "runtime/check/difference.h"

#include <algorithm>
#include <cmath>

#include "runtime/host/compare.h"
#include "support/base/diagnostic.h"
#include "support/base/text.h"

namespace npu::runtime {
namespace {

constexpr size_t kShownElements = 4;

// Which indices of each axis the wrong elements have, and how far from an image's edge the innermost of them lies.
class Pattern {
 public:
  Pattern(Shape shape, bool is_image) : shape_(std::move(shape)), is_image_(is_image) {
    for (const int64_t extent : shape_) hit_.emplace_back(extent);
  }

  void add(const Shape& at) {
    for (size_t axis = 0; axis < at.size(); ++axis) hit_[axis][at[axis]] = true;
    if (is_image_)
      depth_ = std::max(depth_, std::min({at[1], at[2], shape_[1] - 1 - at[1], shape_[2] - 1 - at[2]}) + 1);
  }

  std::string describe() const {
    std::vector<std::string> parts;
    const bool is_on_border = is_image_ && 2 * depth_ < std::min(shape_[1], shape_[2]) && depth_ <= kWidestBorder;
    if (is_on_border) parts.push_back(depth_ == 1 ? "on the border" : format("within {} of the border", depth_));
    for (size_t axis = 0; axis < shape_.size(); ++axis) {
      if (const std::string part = describe_axis(axis); !part.empty()) parts.push_back(part);
    }
    return parts.empty() ? "" : "only " + join(parts, ", and ");
  }

 private:
  static constexpr int64_t kWidestBorder = 4;

  std::string describe_axis(size_t axis) const {
    constexpr std::string_view kImageAxes[] = {"image", "row", "column", "channel"};
    const std::string_view noun = is_image_ ? kImageAxes[axis] : "position";
    const std::string along = is_image_ ? "" : format(" of axis {}", axis);
    const std::vector<bool>& hit = hit_[axis];
    const int64_t extent = shape_[axis];
    const int64_t count = std::ranges::count(hit, true);
    const int64_t first = std::ranges::find(hit, true) - hit.begin();
    const int64_t end = hit.rend() - std::find(hit.rbegin(), hit.rend(), true);
    if (count == extent) return {};
    if (count == 1) return format("in {} {} of {}{}", noun, first, extent, along);
    if (count != end - first) return {};
    if (first == 0 || end == extent)
      return format("in the {} {} of {} {}s{}", first == 0 ? "first" : "last", count, extent, noun, along);
    return format("in {}s {} to {} of {}{}", noun, first, end - 1, extent, along);
  }

  Shape shape_;
  bool is_image_;
  std::vector<std::vector<bool>> hit_;
  int64_t depth_ = 0;
};

}  // namespace

Difference describe_difference(const ir::Graph& graph, ir::TensorId tensor, int64_t sample, ByteSpan got,
                               ByteSpan wanted, ByteSpan written) {
  const TensorType& type = graph[tensor].type;
  const int64_t size = byte_size(type.element);
  Difference difference = {.tensor = graph[tensor].name, .tensor_id = tensor, .type = type, .sample = sample};
  const auto maker = std::ranges::find(graph.operators, tensor, &ir::Operator::output);
  if (maker != graph.operators.end()) difference.operators = maker->sources;

  Pattern pattern(type.shape, type.shape.size() == 4);
  for (int64_t i = 0; i < std::ssize(got) / size; ++i) {
    const bool is_written = written.empty() || written[i * size] != 0;
    const Number value(type.element, got, i);
    const Number right(type.element, wanted, i);
    if (is_written && value.is_within(0, right)) continue;
    const Shape position = position_of(i, type.shape);
    pattern.add(position);
    if (is_written) difference.largest = std::fmax(difference.largest, value.distance_to(right));
    if (difference.count++ == 0) difference.first_byte = i * size;
    if (difference.first.size() < kShownElements) {
      difference.first.push_back({position, is_written ? value.spell() : "never written", right.spell()});
    }
  }
  if (difference.count > 1) difference.where = pattern.describe();
  return difference;
}

std::string Difference::culprit() const { return one_line(operators.empty() ? tensor : join(operators, " + ")); }

std::string to_string(const Difference& difference) {
  std::string text =
      format("  '{}', {}, sample {}: {} of {} elements differ", one_line(difference.tensor), to_string(difference.type),
             difference.sample, difference.count, element_count(difference.type.shape));
  if (difference.largest > 0) append(text, ", by at most {:g}", difference.largest);
  if (!difference.where.empty()) append(text, ", {}", difference.where);
  for (const WrongElement& element : difference.first) {
    append(text, "\n    {} is {}, not {}", npu::to_string(element.position), element.value, element.wanted);
  }
  return text + '\n';
}

}  // namespace npu::runtime
