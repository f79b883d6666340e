// What the sweeps are written with.
#pragma once

#include "runtime/fuzz/graph_maker.h"
#include "tests/codegen/cases.h"

namespace npu::testing {

struct CaseMaker : fuzz::GraphMaker {
  CaseMaker(std::string case_name, int case_index, Random source)
      : GraphMaker{std::move(case_name), source}, index(case_index) {}

  int index = 0;  // Of the case in its sweep, for sweeps that go through a list.
};

struct Sweep {
  std::string_view name;
  int count;
  void (*make)(CaseMaker&);
};

std::span<const Sweep> lowered_sweeps();  // Through the lowerings, as a model's operators come.
std::span<const Sweep> shared_sweeps();   // Through those that all frameworks share: moves, sums and floats.
std::span<const Sweep> raw_sweeps();      // Straight in the IR, with all that it allows.

}  // namespace npu::testing
