// What the operators with weights or windows share.
#pragma once

#include "codegen/import/tflite/call.h"
#include "codegen/lower/sums.h"

namespace npu::tflite {

// The weights of a quantized layer, and what its sums must be multiplied by to reach `result_scale`.
struct Weights {
  lower::Factor factor;
  std::vector<double> sum_factors;  // One for each filter, or one for all.
};

Weights read_weights(const Call& call, int position, int filter_axis, float input_scale, float result_scale);

// Over the image that is the first operand.
lower::Window read_window(const Call& call, schema::Padding padding, const ir::WindowAxis& rows,
                          const ir::WindowAxis& columns);

void expect_four_dimensions(const Call& call, int position);

}  // namespace npu::tflite
