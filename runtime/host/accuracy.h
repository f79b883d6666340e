// How often a classifier is right. Its first output holds a score for each class along its last dimension, or else, as
// an arg-max leaves it, the class itself.
#pragma once

#include <string>

#include "support/data/batch.h"

namespace npu::runtime {

struct Accuracy {
  int64_t right = 0;
  int64_t total = 0;

  double fraction() const { return static_cast<double>(right) / static_cast<double>(total); }
};

std::string to_string(const Accuracy& accuracy);  // "97.50% (351 of 360)".

class Labels {
 public:
  // Fails unless the file holds a class for each prediction that `output` makes in so many samples.
  Labels(const std::string& path, const Port& output, int64_t samples);

  // Adds the predictions that come next. Of equal scores the first wins, and a NaN never does.
  void score(const Array& outputs, Accuracy& so_far) const;

 private:
  Array labels_;
  int64_t scores_;  // In one prediction; none where it is the class itself.
};

}  // namespace npu::runtime
