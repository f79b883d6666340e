#include "codegen/highway/grouping.h"

#include <algorithm>

#include "codegen/highway/fusion.h"
#include "codegen/highway/sides.h"
#include "codegen/highway/winograd.h"
#include "codegen/plan/cuts.h"

namespace npu::highway {
namespace {

static_assert(plan::kMaxMembers <= kMaxRolling);

// Prices are in cycles, of a core that starts one dot product of 16 lanes in each.
constexpr double kHandOverCycles = 1500;
constexpr double kTurnCycles = 120;
constexpr double kFewestCyclesInPart = 5000;
constexpr double kCacheBytesInCycle = 64;
constexpr double kSpilledBytesInCycle = 32;
constexpr int64_t kCacheBytes = 512 << 10;  // Of the second level, less what the weights take.
constexpr int64_t kMostRollingBytes = 256 << 10;

// What the prices need to know of an operator.
struct Work {
  double cycles = 0;
  double cycles_to_start = 0;  // In each turn.
  int64_t weight_bytes = 0;
  bool can_join = false;
};

bool takes_one_step(const ir::Graph& graph, const ir::Operator& op) {
  if (!plan::has_rows(op) || !reads_sides_in_place(graph, op)) return false;
  if (std::holds_alternative<ir::Map>(op.core)) return true;
  const auto* core = std::get_if<ir::Contraction>(&op.core);
  if (core == nullptr) return fits_any_kernel(op);
  const ElementType type = graph[core->input.tensor].type.element;
  const bool is_plain = !is_float(type) || (type == ElementType::F32 && (core->groups == 1 || is_depthwise(*core)));
  return is_plain && fits_any_kernel(op) && !suits_winograd(graph, *core, op.shape);
}

Work estimate_work(const ir::Graph& graph, const ir::Operator& op) {
  const double vectors = static_cast<double>(element_count(op.shape)) / kColumnGroup;
  Work work = {estimate_expression_cycles(op), kTurnCycles, 0, takes_one_step(graph, op)};
  if (const auto* pooling = std::get_if<ir::Pooling>(&op.core)) {
    work.cycles += vectors * pooling->rows.taps * pooling->columns.taps;
  } else if (const auto* core = std::get_if<ir::Contraction>(&op.core)) {
    const double terms = static_cast<double>(element_count(core->weights.shape)) / op.shape[3];
    const double terms_in_cycle = 4.0 / byte_size(graph[core->input.tensor].type.element);
    work.cycles += vectors * terms / (is_depthwise(*core) ? std::min(terms_in_cycle, 2.0) : terms_in_cycle);
    work.weight_bytes = graph[core->weights.tensor].type.bytes();

    // A turn wastes half a tile, and loads or stages the rows above its first again.
    const double row_cycles = work.cycles / op.shape[1];
    work.cycles_to_start += 2 * row_cycles / op.shape[2] + (core->rows.taps - 1) * row_cycles / 6;
  }
  return work;
}

class Pricing {
 public:
  Pricing(const ir::Graph& graph, int threads) : graph_(graph), threads_(threads) {
    for (const ir::Operator& op : graph.operators) work_.push_back(estimate_work(graph, op));
  }

  double alone(int64_t step) const {
    const Work& work = work_[step];
    const int64_t parts = count_parts({step, step});
    const double cycles = work.cycles + work.weight_bytes / kCacheBytesInCycle;
    return cycles / parts + work.cycles_to_start + price_around({step, step}, parts);
  }

  // The tallest stripes whose rolling tensors fit the cache.
  std::optional<plan::Offer> together(plan::Cut cut, double limit) const {
    const bool only_last_is_whole = std::ranges::count(cut.rolls, false) == 1;
    if (!only_last_is_whole || !std::ranges::all_of(members(cut.steps), &Work::can_join)) return std::nullopt;
    const int64_t parts = count_shares(cut);
    const double around = kTurnCycles + price_around(cut.steps, parts);
    const int64_t height = ceil_div(count_rows(cut), parts);
    for (int64_t stripes = 1; stripes < 2 * height; stripes *= 2) {
      cut.rows = ceil_div(height, stripes);
      const plan::Group group = cut_share(cut, parts / 2);  // A middle share has a halo on each side.
      const double price = around + price_turns(group);
      if (price >= limit) break;
      if (group.rolling_bytes() <= kMostRollingBytes) return plan::Offer{price, cut.rows};
    }
    return std::nullopt;
  }

  Shares cut_shares(const plan::Cut& cut) const {
    Shares shares;
    for (int64_t part = 0; part < count_shares(cut); ++part) shares.push_back(cut_share(cut, part));
    return shares;
  }

 private:
  std::span<const Work> members(Interval steps) const { return {&work_[steps.min], &work_[steps.max] + 1}; }
  int64_t count_rows(const plan::Cut& cut) const { return plan::count_rows(graph_.operators[cut.steps.max]); }
  int64_t count_shares(const plan::Cut& cut) const { return std::min(count_parts(cut.steps), count_rows(cut)); }

  int64_t count_parts(Interval steps) const {
    double cycles = 0;
    for (const Work& work : members(steps)) cycles += work.cycles;
    return static_cast<int64_t>(std::clamp<double>(cycles / kFewestCyclesInPart, 1, threads_));
  }

  plan::Group cut_share(const plan::Cut& cut, int64_t part) const {
    const auto first_row = [&](int64_t share) { return count_rows(cut) * share / count_shares(cut); };
    return plan::cut_into_stripes(graph_, cut.steps, cut.rolls, cut.rows,
                                  Interval{first_row(part), first_row(part + 1) - 1});
  }

  // What a step costs besides its arithmetic: to meet the other threads, and to move whole tensors that miss the cache.
  double price_around(Interval steps, int64_t parts) const {
    std::vector<ir::TensorId> counted;
    int64_t bytes = graph_[graph_.operators[steps.max].output].type.bytes();
    for (int64_t step = steps.min; step <= steps.max; ++step) {
      for (const ir::View* view : graph_.operators[step].reads()) {
        if (graph_[view->tensor].constant || std::ranges::count(counted, view->tensor) > 0) continue;
        bytes += graph_[counted.emplace_back(view->tensor)].type.bytes();
      }
      counted.push_back(graph_.operators[step].output);
    }
    return (parts > 1 ? kHandOverCycles : 0) + (bytes > parts * kCacheBytes ? bytes / kSpilledBytesInCycle / parts : 0);
  }

  double price_turns(const plan::Group& group) const {
    int64_t weight_bytes = 0;
    for (const Work& work : members(group.steps)) weight_bytes += work.weight_bytes;
    const double bytes_in_cycle = weight_bytes > kCacheBytes ? kSpilledBytesInCycle : kCacheBytesInCycle;
    double cycles = group.stripes() * weight_bytes / bytes_in_cycle;
    for (int64_t step = group.steps.min; step <= group.steps.max; ++step) {
      const std::vector<int64_t>& made = group.members[step - group.steps.min].made;
      cycles += work_[step].cycles * (made.back() - made.front()) / plan::count_rows(graph_.operators[step]);
      cycles += work_[step].cycles_to_start * group.stripes();
    }
    return cycles;
  }

  const ir::Graph& graph_;
  int threads_;
  std::vector<Work> work_;
};

}  // namespace

std::vector<Shares> choose_groups(const ir::Graph& graph, int threads) {
  const Pricing pricing(graph, threads);
  const plan::Prices prices = {[&](int64_t step) { return pricing.alone(step); },
                               [&](const plan::Cut& cut, double limit) { return pricing.together(cut, limit); }};
  std::vector<Shares> groups;
  for (const plan::Cut& cut : plan::choose_cuts(graph, plan::Activations(graph), prices)) {
    groups.push_back(pricing.cut_shares(cut));
  }
  return groups;
}

Interval steps_together(std::span<const Shares> groups, int64_t step) {
  const auto group = std::ranges::lower_bound(groups, step, {}, [](const Shares& each) { return each[0].steps.max; });
  return group != groups.end() && group->front().steps.contains(step) ? group->front().steps : Interval{step, step};
}

}  // namespace npu::highway
