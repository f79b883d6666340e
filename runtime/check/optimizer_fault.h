// Finds the pass that changes what a graph computes, by running the reference on the graph before and after it.
#pragma once

#include "runtime/check/standard.h"
#include "runtime/check/verdict.h"

namespace npu::runtime {

// The first tensor of `after` that differs from the one that it stands for.
std::optional<Difference> compare_graphs(const Standard& before, const Standard& after);

struct OptimizerFault {
  FaultyPass pass;
  Difference difference;
};

// If the pass at fault makes a graph that is not even valid, the `Error` that says so is thrown with its name.
std::optional<OptimizerFault> find_faulty_pass(const Standard& imported, const Batch& inputs,
                                               const RunOptions& options);

}  // namespace npu::runtime
