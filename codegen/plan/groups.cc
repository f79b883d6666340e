#include "codegen/plan/groups.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "codegen/plan/copies.h"

namespace npu::plan {
namespace {

// Halos add up along a group, and so does the code for its first and last stripes.
constexpr int64_t kMaxMembers = 12;
constexpr int64_t kMaxStripes = 1024;

int64_t sum(const std::vector<int64_t>& sizes) { return std::accumulate(sizes.begin(), sizes.end(), int64_t{0}); }

int64_t rolling_bytes(const Group& group) {
  int64_t bytes = 0;
  for (const Stripes& member : group.members) bytes += member.rolls ? member.buffer_bytes() : 0;
  return bytes;
}

class Search {
 public:
  Search(const ir::Graph& graph, const StripeCosts& costs)
      : graph_(graph), costs_(costs), lives_(lifetimes(graph, share_storage(graph, 1))) {
    for (const ir::TensorId result : graph.results()) lives_[result].reset();
    for (ir::TensorId id = 0; id < std::ssize(lives_); ++id) {
      if (!lives_[id]) continue;
      activations_.push_back(id);
      live_bytes_[lives_[id]->min] += bytes_of(id);
      live_bytes_[lives_[id]->max + 1] -= bytes_of(id);
    }
    std::partial_sum(live_bytes_.begin(), live_bytes_.end(), live_bytes_.begin());
    std::ranges::stable_sort(activations_, {}, [&](ir::TensorId id) { return bytes_of(id); });
  }

  std::vector<Group> run() {
    for (int64_t last = 0; last < std::ssize(graph_.operators); ++last) {
      best_.push_back({best_.back().price + price_alone(last)});
      for (int64_t first = last; first >= 0 && last - first < kMaxMembers && can_lead({first, last}); --first) {
        if (rolls(graph_.operators[first].output, {first, last})) try_group({first, last});
      }
    }
    std::vector<Group> groups;
    for (size_t end = graph_.operators.size(); end > 0;) {
      std::optional<Group>& group = best_[end].last_group;
      end = group ? groups.emplace_back(std::move(*group)).steps.min : end - 1;
    }
    std::ranges::reverse(groups);
    return groups;
  }

 private:
  // The cheapest way to run some first operators.
  struct Prefix {
    double price = 0;
    std::optional<Group> last_group;  // Nothing if the last of them runs alone.
  };

  int64_t bytes_of(ir::TensorId id) const { return graph_[id].type.bytes(); }

  // A state's new value may go over the old one, which earlier members would still be reading.
  bool can_lead(Interval steps) const {
    const ir::Operator& first = graph_.operators[steps.min];
    if (!has_rows(first) || std::ranges::count(graph_.states, first.output, &ir::State::after) > 0) return false;
    return std::all_of(&first + 1, &graph_.operators[steps.max] + 1,
                       [&](const ir::Operator& reader) { return agree_on_rows(first, reader); });
  }

  bool rolls(ir::TensorId id, Interval steps) const {
    const std::optional<Interval>& life = lives_[id];
    return life && steps.min <= life->min && life->min < life->max && life->max <= steps.max;
  }

  // The sizes of the tensors that are whole during these steps, smallest first.
  std::vector<int64_t> whole_sizes(Interval steps) const {
    std::vector<int64_t> sizes;
    for (const ir::TensorId id : activations_) {
      const bool is_live = lives_[id]->min <= steps.max && steps.min <= lives_[id]->max;
      if (is_live && !rolls(id, steps)) sizes.push_back(bytes_of(id));
    }
    return sizes;
  }

  // Drops the largest of `sizes` until the rest fit, and returns what that costs.
  double spill(std::vector<int64_t> sizes, int64_t room_bytes) const {
    const int64_t total = sum(sizes);
    int64_t kept = total;
    for (; kept > room_bytes; sizes.pop_back()) kept -= sizes.back();
    const auto bytes = static_cast<double>(total - kept);
    return bytes * (1 + costs_.thrift * bytes / static_cast<double>(costs_.activation_bytes + 1));
  }

  double price_alone(int64_t step) const {
    if (live_bytes_[step] <= costs_.activation_bytes) return 0;
    return spill(whole_sizes({step, step}), costs_.activation_bytes);
  }

  int64_t price_of_stripe(Interval steps) const {
    int64_t constant_bytes = 0;
    for (int64_t step = steps.min; step <= steps.max; ++step) {
      for (const ir::View* view : graph_.operators[step].reads()) {
        if (graph_[view->tensor].constant) constant_bytes += bytes_of(view->tensor);
      }
    }
    return (steps.max - steps.min + 1) * costs_.step_price +
           (constant_bytes > costs_.constant_bytes ? std::llround(constant_bytes * costs_.constant_price) : 0);
  }

  // Thinner stripes are more, but leave more room for the tensors that are whole.
  void try_group(Interval steps) {
    Prefix& best = best_.back();
    const double before = best_[steps.min].price;
    if (before >= best.price) return;
    const std::vector<int64_t> sizes = whole_sizes(steps);
    const double least_spill = spill(sizes, costs_.activation_bytes);
    const int64_t stripe_price = price_of_stripe(steps);
    std::vector<bool> rolling;
    for (int64_t step = steps.min; step <= steps.max; ++step)
      rolling.push_back(rolls(graph_.operators[step].output, steps));

    const int64_t height = count_rows(graph_.operators[steps.max]);
    for (int64_t rows = height; rows > 1;) {
      rows = ceil_div(rows, 2);
      const int64_t stripes = ceil_div(height, rows);
      const double unspilled = before + static_cast<double>(stripes * stripe_price);
      if (stripes > kMaxStripes || unspilled + least_spill >= best.price) return;
      Group group = cut_into_stripes(graph_, steps, rolling, rows);
      const int64_t room_bytes = costs_.activation_bytes - rolling_bytes(group);
      if (room_bytes < 0) continue;
      const double price = unspilled + spill(sizes, room_bytes);
      if (price < best.price) best = {price, std::move(group)};
    }
  }

  const ir::Graph& graph_;
  StripeCosts costs_;
  std::vector<std::optional<Interval>> lives_;
  std::vector<ir::TensorId> activations_;                                                // Smallest first.
  std::vector<int64_t> live_bytes_ = std::vector<int64_t>(graph_.operators.size() + 1);  // At each step.
  std::vector<Prefix> best_ = {{}};                                                      // By number of operators.
};

}  // namespace

std::vector<Group> choose_groups(const ir::Graph& graph, const StripeCosts& costs) {
  return Search(graph, costs).run();
}

}  // namespace npu::plan
