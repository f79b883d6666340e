// Finds the cheapest way to cut the list of operators into groups that run in stripes, and operators that run alone.
// The prices are the back end's.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "codegen/ir/graph.h"

namespace npu::plan {

// Halos add up along a group, and so does the code for its first and last stripes.
constexpr int64_t kMaxMembers = 12;

// When each tensor that could roll is alive. Results and tensors that lie inside others cannot.
class Activations {
 public:
  explicit Activations(const ir::Graph& graph);

  const std::optional<Interval>& life(ir::TensorId id) const { return lives_[id]; }

  // Whether only these operators make and read the tensor.
  bool rolls(ir::TensorId id, Interval steps) const;

 private:
  std::vector<std::optional<Interval>> lives_;
};

struct Cut {
  Interval steps;
  std::vector<bool> rolls;  // For each operator's output.
  int64_t rows = 0;         // That the last operator makes in each stripe.
};

struct Offer {
  double price = 0;
  int64_t rows = 0;
};

struct Prices {
  std::function<double(int64_t step)> alone;

  // The best height of stripe for a cut that has none yet. It may be nothing if none costs less than `limit`.
  std::function<std::optional<Offer>(const Cut& cut, double limit)> together;
  bool may_be_negative = false;  // Of an offer.
};

// In order. Operators that are in none run alone.
std::vector<Cut> choose_cuts(const ir::Graph& graph, const Activations& activations, const Prices& prices);

}  // namespace npu::plan
