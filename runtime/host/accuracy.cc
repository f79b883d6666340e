#include "runtime/host/accuracy.h"

#include <cmath>

#include "support/base/diagnostic.h"
#include "support/base/text.h"
#include "support/data/npy.h"

namespace npu::runtime {
namespace {

// Wide integers are taken for classes where there is a label for each of them.
int64_t count_scores(const Port& output, int64_t labels_per_sample) {
  const auto& [type, shape] = output.type;
  const bool holds_indices = type == ElementType::I32 || type == ElementType::I64;
  if (holds_indices && element_count(shape) == labels_per_sample) return 0;
  if (shape.empty() || shape.back() < 2) {
    fail("--labels needs a score for each class, but the output '{}' is {}", one_line(output.name),
         to_string(output.type));
  }
  return shape.back();
}

double score_at(const Array& array, int64_t index) {
  const ElementType type = array.type.element;
  if (is_float(type)) return load_float(type, array.data.data(), index);
  return static_cast<double>(load_element(type, array.data.data(), index));
}

int64_t best_class(const Array& array, int64_t first, int64_t classes) {
  std::optional<int64_t> best;
  for (int64_t i = 0; i < classes; ++i) {
    const double score = score_at(array, first + i);
    if (!std::isnan(score) && (!best || score > score_at(array, first + *best))) best = i;
  }
  return best.value_or(-1);
}

}  // namespace

std::string to_string(const Accuracy& accuracy) {
  return format("{:.2f}% ({} of {})", 100 * accuracy.fraction(), accuracy.right, accuracy.total);
}

Labels::Labels(const std::string& path, const Port& output, int64_t samples)
    : labels_(read_npy(path)),
      scores_(count_scores(output, element_count(labels_.type.shape) / std::max<int64_t>(samples, 1))) {
  const int64_t predictions = samples * element_count(output.type.shape) / std::max<int64_t>(scores_, 1);
  if (predictions == 0) fail("--labels needs at least one sample");
  if (is_float(labels_.type.element) || element_count(labels_.type.shape) != predictions) {
    fail("'{}' is {}, but --labels needs {} integers, one for each prediction", one_line(path), to_string(labels_.type),
         predictions);
  }
  for (int64_t i = 0; i < predictions && scores_ > 0; ++i) {
    const int64_t label = load_element(labels_.type.element, labels_.data.data(), i);
    if (label < 0 || label >= scores_) {
      fail("label {} of '{}' is {}, but the classes are 0 to {}", i, one_line(path), label, scores_ - 1);
    }
  }
}

void Labels::score(const Array& outputs, Accuracy& so_far) const {
  const int64_t predictions = element_count(outputs.type.shape) / std::max<int64_t>(scores_, 1);
  for (int64_t i = 0; i < predictions; ++i) {
    const int64_t predicted = scores_ > 0 ? best_class(outputs, i * scores_, scores_)
                                          : load_element(outputs.type.element, outputs.data.data(), i);
    so_far.right += predicted == load_element(labels_.type.element, labels_.data.data(), so_far.total++) ? 1 : 0;
  }
}

}  // namespace npu::runtime
