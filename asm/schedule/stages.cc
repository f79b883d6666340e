#include "asm/schedule/stages.h"

#include <algorithm>
#include <array>
#include <utility>

#include "asm/schedule/busy.h"

namespace npu::schedule {
namespace {

constexpr int kMaxDistance = 4;
constexpr size_t kMaxCandidates = 24;

// The model's pace is taken between these two trips, when the queues have filled and before they empty.
constexpr int kSettledTrip = 12;
constexpr int kMeasuredTrip = 24;
constexpr int kModelledTrips = kMeasuredTrip + 2;

// A smaller gain is not worth a second copy of the code.
constexpr double kLeastGain = 1.02;

struct Need {
  uint32_t source = 0;
  int distance = 0;  // In trips.
};

struct Node {
  std::vector<Need> needs;  // Of other engines.
  WorkSet follows;          // The work of any engine that it conflicts with: earlier in its trip,
  WorkSet follows_last;     // and in the trip before.
};

std::vector<Node> find_dependences(std::span<const Work> trip, Variable index) {
  std::vector<Node> nodes(trip.size());
  for (uint32_t source = 0; source < trip.size(); ++source) {
    std::vector<Footprint> earlier = trip[source].footprints;
    WorkSet needed;
    for (int distance = 0; distance <= kMaxDistance; ++distance) {
      for (size_t i = 0; distance > 0 && i < earlier.size(); ++i) {
        earlier[i] = during(trip[source].footprints[i], index, {true, -distance, -distance});
      }
      for (uint32_t sink = distance == 0 ? source + 1 : 0; sink < trip.size(); ++sink) {
        const bool is_news = !needed[sink] && trip[source].engine != trip[sink].engine;
        if ((distance > 1 && !is_news) || !any_conflict(earlier, trip[sink].footprints)) continue;
        if (distance == 0) nodes[sink].follows.set(source);
        if (distance == 1) nodes[sink].follows_last.set(source);
        if (is_news) nodes[sink].needs.push_back({source, distance});
        needed.set(sink);
      }
    }
  }
  return nodes;
}

// Times a loop's trips, with each engine's work and its signals and waits in a queue of limited depth.
class QueueModel {
 public:
  QueueModel(std::span<const Work> trip, std::span<const Node> nodes, const isa::Cpu& cpu)
      : trip_(trip), nodes_(nodes), cpu_(cpu), complete_(kModelledTrips * trip.size()) {}

  double cycles_per_trip(const WorkSet& early) && {
    std::vector<uint32_t> order;
    for (const bool is_early : {true, false}) {
      for (uint32_t work = 0; work < trip_.size(); ++work) {
        if (early[work] == is_early) order.push_back(work);
      }
    }
    for (int turn = -1; turn + 1 < kModelledTrips; ++turn) {
      for (size_t i = 0; i < order.size(); ++i) {
        const auto differs = [&](size_t other) {
          return trip_[order[other % order.size()]].engine != trip_[order[i]].engine;
        };
        const int entries = 1 + (differs(i + order.size() - 1) ? 1 : 0) + (differs(i + 1) ? 1 : 0);
        if (const int trip = turn + (early[order[i]] ? 1 : 0); trip >= 0) issue(trip, order[i], entries);
      }
    }
    return static_cast<double>(end_of(kMeasuredTrip) - end_of(kSettledTrip)) / (kMeasuredTrip - kSettledTrip);
  }

 private:
  struct Engine {
    int64_t free_at = 0;
    std::vector<int64_t> departures;  // Of each entry that its queue has had.
  };

  void issue(int trip, uint32_t work, int entries) {
    const isa::EngineInfo& info = cpu_.isa->engines[trip_[work].engine];
    Engine& engine = engines_[trip_[work].engine];
    const int64_t must_leave = std::ssize(engine.departures) + entries - 1 - cpu_.isa->queue_depth;
    now_ = std::max(now_ + entries, must_leave >= 0 ? engine.departures[must_leave] : 0);

    int64_t start = std::max(now_, engine.free_at);
    for (const auto [source, distance] : nodes_[work].needs) {
      if (distance <= trip) start = std::max(start, complete_[(trip - distance) * trip_.size() + source]);
    }
    if (start > engine.free_at) start += info.startup_cycles(cpu_.configuration);
    engine.free_at = start + trip_[work].cycles;
    const int64_t end = engine.free_at + (info.uses_bus ? cpu_.configuration.latency_cycles : 0);
    complete_[trip * trip_.size() + work] = end;
    engine.departures.insert(engine.departures.end(), entries, end);
  }

  int64_t end_of(int trip) const {
    return std::ranges::max(std::span(complete_).subspan(trip * trip_.size(), trip_.size()));
  }

  std::span<const Work> trip_;
  std::span<const Node> nodes_;
  const isa::Cpu& cpu_;
  int64_t now_ = 0;
  std::array<Engine, kMaxEngines> engines_;
  std::vector<int64_t> complete_;  // By trip, then by work.
};

// Adds all that the set's work must follow, if it is to be issued before the rest of the trip before.
WorkSet close_over_dependences(WorkSet set, std::span<const Node> nodes) {
  for (WorkSet before; std::exchange(before, set) != set;) {
    for (size_t work = nodes.size(); work-- > 0;) {
      if (set[work]) set |= nodes[work].follows | nodes[work].follows_last;
    }
  }
  return set;
}

// Legal sets to issue early: all of one engine's work, which hoists loads; all but one engine's, which sinks stores;
// and the trip up to each change of engine, whole or only what its last instruction needs.
std::vector<WorkSet> list_candidates(std::span<const Work> trip, std::span<const Node> nodes) {
  std::vector<WorkSet> candidates;
  const auto offer = [&](const WorkSet& seed) {
    if (candidates.size() == kMaxCandidates) return;
    const WorkSet set = close_over_dependences(seed, nodes);
    if (set.any() && set.count() < trip.size() && std::ranges::count(candidates, set) == 0) candidates.push_back(set);
  };
  std::array<WorkSet, kMaxEngines> by_engine;
  WorkSet all;
  for (size_t work = 0; work < trip.size(); ++work) all |= by_engine[trip[work].engine].set(work);
  for (const WorkSet& set : by_engine) offer(set);
  for (const WorkSet& set : by_engine) offer(all & ~set);
  WorkSet prefix;
  for (size_t work = 0; work + 1 < trip.size(); ++work) {
    prefix.set(work);
    if (trip[work].engine == trip[work + 1].engine) continue;
    offer(WorkSet().set(work));
    offer(prefix);
  }
  return candidates;
}

}  // namespace

Stages choose_stages(std::span<const Work> trip, Variable index, const isa::Cpu& cpu) {
  const std::vector<Node> nodes = find_dependences(trip, index);
  BusyCycles busy;
  for (const Work& work : trip) busy.add(*cpu.isa, work.engine, static_cast<double>(work.cycles));
  const double floor = busy.bound();
  const auto pace = [&](const WorkSet& early) {
    return std::max(floor, QueueModel(trip, nodes, cpu).cycles_per_trip(early));
  };

  double best = pace({});
  Stages stages{.stalls = best > floor * kLeastGain};
  if (!stages.stalls) return stages;
  for (const WorkSet& candidate : list_candidates(trip, nodes)) {
    if (const double cycles = pace(candidate); cycles * kLeastGain < best) {
      best = cycles;
      stages.early = candidate;
    }
  }
  return stages;
}

}  // namespace npu::schedule
