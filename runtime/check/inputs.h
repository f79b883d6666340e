// Makes inputs for a model whose user gave none: noise, and the hard cases that noise seldom hits.
#pragma once

#include "codegen/ir/graph.h"
#include "support/data/batch.h"

namespace npu::runtime {

// Samples take turns at being noise, quiet noise around the zero point, extremes, rounding ties, and noise with a few
// special values: for floats, NaNs, infinities and denormals.
constexpr int kKindsOfSample = 5;

// A seed gives the same samples on every machine.
Batch make_inputs(const ir::Graph& graph, int64_t samples, uint64_t seed);

}  // namespace npu::runtime
