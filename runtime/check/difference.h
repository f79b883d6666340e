// Says how a tensor differs from what it should be, in the terms that point to a cause: a border for padding, one
// channel for its constants, the last few of an axis for a tile's tail, and one step everywhere for a rounding.
#pragma once

#include <string>
#include <vector>

#include "codegen/ir/graph.h"

namespace npu::runtime {

struct WrongElement {
  Shape position;
  std::string value;
  std::string wanted;
};

struct Difference {
  std::vector<std::string> operators;  // Those of the model that are fused into the one that made the tensor.
  std::string tensor;
  ir::TensorId tensor_id = 0;  // In the graph that was compared.
  TensorType type;
  int64_t sample = 0;
  int64_t count = 0;
  double largest = 0;
  std::string where;                // "only in the last 3 of 19 channels". Empty if there is no pattern.
  std::vector<WrongElement> first;  // A few.
  int64_t first_byte = 0;

  std::string culprit() const;  // The operators' names, or that of a tensor that none makes.
};

// `written` is as in `Sighting`. The two must differ.
Difference describe_difference(const ir::Graph& graph, ir::TensorId tensor, int64_t sample, ByteSpan got,
                               ByteSpan wanted, ByteSpan written = {});

// Several lines.
std::string to_string(const Difference& difference);

}  // namespace npu::runtime
