// Runs a group of operators depth-first, a stripe of rows at a time, so that the tensors between them never exist
// whole.
//
// Each operator makes just the rows that its readers need next. A tensor that only the group reads *rolls*: its buffer
// holds the stripe and the halo above it, which slides to the top before the next stripe. No row is made twice.
//
//   stripe 0   | 0 1 2 3 4 |        A 3 x 3 window makes rows 0 to 3 of its own from these,
//   stripe 1   | 3 4 5 6 7 8 |      and rows 4 to 7 from these, of which 3 and 4 were kept.
#pragma once

#include <optional>
#include <vector>

#include "codegen/ir/graph.h"

namespace npu::plan {

// How one operator's output comes about.
struct Stripes {
  ir::TensorId tensor = 0;
  int64_t row_bytes = 0;
  bool rolls = false;
  std::vector<int64_t> made;  // The next row to make before each stripe, and after the last.
  std::vector<int64_t> top;   // The row at the start of the buffer during each stripe. It stays 0 unless that rolls.

  int64_t new_rows(size_t stripe) const { return made[stripe + 1] - made[stripe]; }
  int64_t dropped_rows(size_t stripe) const { return stripe == 0 ? 0 : top[stripe] - top[stripe - 1]; }
  int64_t sliding_rows(size_t stripe) const { return dropped_rows(stripe) == 0 ? 0 : made[stripe] - top[stripe]; }
  int64_t buffer_bytes() const;
};

struct Group {
  Interval steps;                // Its operators, which follow each other.
  std::vector<Stripes> members;  // For each of those.

  size_t stripes() const { return members.back().top.size(); }
  int64_t rolling_bytes() const;
};

// Whether the operator makes one image, each row of which needs only some rows of what it reads.
bool has_rows(const ir::Operator& op);
int64_t count_rows(const ir::Operator& op);

// Whether `reader` sees what `maker` makes under the same rows, if it reads that at all. Both have rows.
bool agree_on_rows(const ir::Operator& maker, const ir::Operator& reader);

// The last operator makes `rows` in each stripe. `rolls` has an entry for each operator.
//
// A thread may take only a `share` of the last operator's rows. The others then make what that needs, so the halos
// between two shares are made twice.
//
// `leads` is empty or has an entry for each operator. One that leads keeps a stripe ahead of its readers, so that they
// can work while it does.
Group cut_into_stripes(const ir::Graph& graph, Interval steps, const std::vector<bool>& rolls, int64_t rows,
                       std::optional<Interval> share = std::nullopt, const std::vector<bool>& leads = {});

}  // namespace npu::plan
