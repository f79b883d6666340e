#include "codegen/plan/cuts.h"

#include <algorithm>

#include "codegen/plan/copies.h"
#include "codegen/plan/stripes.h"

namespace npu::plan {
namespace {

// The cheapest way to run some first operators.
struct Prefix {
  double price = 0;
  std::optional<Cut> last_cut;  // Nothing if the last of them runs alone.
};

// A state's new value may go over the old one, which earlier members would still be reading.
bool can_lead(const ir::Graph& graph, Interval steps) {
  const ir::Operator& first = graph.operators[steps.min];
  if (!has_rows(first) || std::ranges::count(graph.states, first.output, &ir::State::after) > 0) return false;
  return std::all_of(&first + 1, &graph.operators[steps.max] + 1,
                     [&](const ir::Operator& reader) { return agree_on_rows(first, reader); });
}

Cut make_cut(const ir::Graph& graph, const Activations& activations, Interval steps) {
  Cut cut = {steps};
  for (int64_t step = steps.min; step <= steps.max; ++step) {
    cut.rolls.push_back(activations.rolls(graph.operators[step].output, steps));
  }
  return cut;
}

}  // namespace

Activations::Activations(const ir::Graph& graph) : lives_(lifetimes(graph, share_storage(graph, 1))) {
  for (const ir::TensorId result : graph.results()) lives_[result].reset();
}

bool Activations::rolls(ir::TensorId id, Interval steps) const {
  const std::optional<Interval>& life = lives_[id];
  return life && steps.min <= life->min && life->min < life->max && life->max <= steps.max;
}

std::vector<Cut> choose_cuts(const ir::Graph& graph, const Activations& activations, const Prices& prices) {
  std::vector<Prefix> best = {{}};  // By number of operators.
  for (int64_t last = 0; last < std::ssize(graph.operators); ++last) {
    best.push_back({best.back().price + prices.alone(last)});
    for (int64_t first = last; first >= 0 && last - first < kMaxMembers && can_lead(graph, {first, last}); --first) {
      Cut cut = make_cut(graph, activations, {first, last});
      const double limit = best.back().price - best[first].price;
      const bool may_win = cut.rolls.front() && (limit > 0 || prices.may_be_negative);
      const std::optional<Offer> offer = may_win ? prices.together(cut, limit) : std::nullopt;
      if (!offer || offer->price >= limit) continue;
      cut.rows = offer->rows;
      best.back() = {best[first].price + offer->price, std::move(cut)};
    }
  }
  std::vector<Cut> cuts;
  for (size_t end = graph.operators.size(); end > 0;) {
    std::optional<Cut>& cut = best[end].last_cut;
    end = cut ? cuts.emplace_back(std::move(*cut)).steps.min : end - 1;
  }
  std::ranges::reverse(cuts);
  return cuts;
}

}  // namespace npu::plan
