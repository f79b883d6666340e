#include "asm/schedule/summary.h"

#include <algorithm>
#include <tuple>

namespace npu::schedule {
namespace {

// The most footprints on one side of a channel's summary.
constexpr size_t kMaxFootprints = 64;

// More signals than can ever be in flight.
constexpr int64_t kManySignals = 1 << 20;

std::vector<Footprint>& group_with(Groups& groups, int64_t tokens) {
  auto* group = std::ranges::lower_bound(groups, tokens, {}, &Group::tokens);
  if (group == groups.end() || group->tokens != tokens) group = groups.insert(group, {tokens});
  return group->footprints;
}

size_t count_footprints(const Groups& groups) {
  size_t count = 0;
  for (const auto& [tokens, footprints] : groups) count += footprints.size();
  return count;
}

// Joins footprints of the same kind: those that are equal or, given a `gap`, those whose hulls are no further apart.
void join_neighbours(std::vector<Footprint>& footprints, std::optional<int64_t> gap) {
  const auto kind = [](const Footprint& f) { return std::tuple(f.origin, f.spaces.bits, f.writes); };
  std::ranges::sort(footprints, {}, [&](const Footprint& f) { return std::tuple(kind(f), f.hull.min, f.hull.max); });
  std::vector<Footprint> joined;
  for (Footprint& next : footprints) {
    if (!joined.empty() && kind(joined.back()) == kind(next)) {
      Footprint& last = joined.back();
      if (last.hull == next.hull && last.offset == next.offset && last.pattern == next.pattern) continue;
      if (gap && next.hull.min - last.hull.max <= *gap) {
        last.hull.max = std::max(last.hull.max, next.hull.max);
        last = blur(last);
        continue;
      }
    }
    joined.push_back(std::move(next));
  }
  footprints = std::move(joined);
}

Footprint everything(const Statement* statement) {
  return blur({.writes = true, .spaces = {0xff}, .hull = Footprint::kAnywhere, .statement = statement});
}

// Gives up detail until few enough footprints are left. Fewer tokens is the safe side for early and late groups alike.
Groups within_bounds(Groups groups) {
  for (std::optional<int64_t> gap; count_footprints(groups) > kMaxFootprints; gap = gap ? *gap * 8 : 1) {
    if (gap > 8 * kWordValues) return {{0, {everything(groups.front().footprints.front().statement)}}};
    for (auto& [tokens, footprints] : groups) join_neighbours(footprints, gap);
  }
  return groups;
}

Groups as_one_group(std::vector<Footprint> footprints) {
  if (footprints.empty()) return {};
  Groups groups;
  groups.push_back({0, std::move(footprints)});
  return within_bounds(std::move(groups));
}

void flatten(std::span<const Group> groups, std::vector<Footprint>& footprints) {
  for (const Group& group : groups)
    footprints.insert(footprints.end(), group.footprints.begin(), group.footprints.end());
}

class Summarizer {
 public:
  Summarizer(const Block& body, Channel channel, const Ordering& ordering, const TokenFlow& flow,
             const Sharing& sharing)
      : body_(body), index_(*body.index), channel_(channel), ordering_(ordering), flow_(flow), sharing_(sharing) {}

  ChannelSummary summarize() && {
    for (uint32_t step = 0; step < body_.steps.size(); ++step) {
      if (body_.steps[step].uses(channel_.consumer)) {
        for (const Group& group : body_.steps[step].early(channel_)) add_first_trips(step, group);
      }
      if (body_.steps[step].uses(channel_.producer)) {
        for (const Group& group : body_.steps[step].late(channel_)) add_last_trips(step, group);
      }
    }
    const int64_t fewest_trips = index_.is_bounded() ? most_trips() : 0;
    const int64_t signals = fewest_trips * std::min(flow_.sent_in_trip(), kManySignals);
    return {.in_flight = flow_.is_used ? std::optional<int32_t>(flow_.in_flight) : std::nullopt,
            .fewest_signals = static_cast<int32_t>(std::min(signals, kManySignals)),
            .catches_up = ordering_.caught_up && ordering_.caught_up->trip < fewest_trips,
            .keeps_up = fewest_trips > 0 && ordering_.first_unawaited && ordering_.first_unawaited->trip > 0,
            .early = within_bounds(std::move(early_)),
            .late = within_bounds(std::move(late_))};
  }

 private:
  int64_t most_trips() const { return int64_t{index_.max} + 1; }

  // How many tokens from before the loop may still be in flight when, in the first trip, the group's accesses are made.
  // Below zero, one of the loop's own has been taken.
  int64_t earlier_tokens_left(uint32_t step, const Group& group) const {
    if (!flow_.is_used) return 0;
    int64_t in_flight = flow_.left_in_flight[step];
    const ChannelSummary* loop = body_.steps[step].summary(channel_);
    if (group.tokens > 0) in_flight = std::min(in_flight, *loop->in_flight - group.tokens);
    return in_flight - flow_.sent_before(step);
  }

  // Trips go one by one while each sends a token. If none need be sent, they all stand in the same place.
  void add_first_trips(uint32_t step, const Group& group) {
    const std::optional<Moment>& caught_up = ordering_.caught_up;
    int64_t trips = most_trips();
    if (caught_up) trips = std::min(trips, caught_up->trip + (step < caught_up->step ? 1 : 0));
    int64_t left = earlier_tokens_left(step, group);
    for (int64_t trip = 0; trip < trips && left >= 0; ++trip, left -= flow_.sent_in_trip()) {
      const int64_t last = flow_.sent_in_trip() > 0 ? trip : trips - 1;
      add(early_, std::max<int64_t>(flow_.in_flight - left, 0), group, {false, trip, last}, channel_.producer);
      trip = last;
    }
  }

  void add_last_trips(uint32_t step, const Group& group) {
    const std::optional<Moment>& unawaited = ordering_.first_unawaited;
    int64_t trips = most_trips();
    if (unawaited) trips = std::min(trips, (step >= unawaited->step ? 1 : 0) - unawaited->trip);
    int64_t sent_after = group.tokens + sent_after_step(step);
    for (int64_t back = 0; back < trips && sent_after <= flow_.in_flight; ++back, sent_after += flow_.sent_in_trip()) {
      const int64_t farthest = flow_.sent_in_trip() > 0 ? back : trips - 1;
      add(late_, sent_after, group, from_the_end(farthest, back), channel_.consumer);
      back = farthest;
    }
  }

  // To the end of the trip, without what the step sends from inside, if it is a loop.
  int64_t sent_after_step(uint32_t step) const {
    const ChannelSummary* loop = body_.steps[step].summary(channel_);
    return flow_.sent_in_trip() - flow_.sent_before(step) - (loop != nullptr ? loop->fewest_signals : 0);
  }

  // After a loop whose count is not known, its index stands for that count.
  Trips from_the_end(int64_t farthest, int64_t nearest) const {
    if (index_.is_bounded()) return {false, index_.max - farthest, index_.max - nearest};
    return {true, -1 - farthest, -1 - nearest};
  }

  // Leaves out what the engine at the channel's other end never touches.
  void add(Groups& groups, int64_t tokens, const Group& group, Trips trips, isa::EngineId other) const {
    for (const Footprint& footprint : group.footprints) {
      if (sharing_.may_meet(footprint, other)) group_with(groups, tokens).push_back(during(footprint, index_, trips));
    }
  }

  const Block& body_;
  const Variable index_;
  const Channel channel_;
  const Ordering& ordering_;
  const TokenFlow& flow_;
  const Sharing& sharing_;
  Groups early_;
  Groups late_;
};

}  // namespace

ChannelSummary summarize(const Block& body, Channel channel, const Ordering& ordering, const TokenFlow& flow,
                         const Sharing& sharing) {
  return Summarizer(body, channel, ordering, flow, sharing).summarize();
}

ChannelSummary summarize_balanced(std::vector<Footprint> early, std::vector<Footprint> late, bool sends_tokens) {
  return {.in_flight = sends_tokens ? std::optional(0) : std::nullopt,
          .early = as_one_group(std::move(early)),
          .late = as_one_group(std::move(late))};
}

ChannelSummary summarize_arm(const Block& arm, Channel channel, const Ordering& ordering, bool sends_tokens) {
  const std::optional<Moment>& unawaited = ordering.first_unawaited;
  std::vector<Footprint> early;
  std::vector<Footprint> late;
  for (uint32_t index = 0; index < arm.steps.size(); ++index) {
    const Step& step = arm.steps[index];
    const bool has_caught_up = ordering.caught_up && index >= ordering.caught_up->step;
    const bool is_awaited = unawaited && (unawaited->trip > 0 || index < unawaited->step);
    if (step.uses(channel.consumer) && !has_caught_up) flatten(step.early(channel), early);
    if (step.uses(channel.producer) && !is_awaited) flatten(step.late(channel), late);
  }
  return summarize_balanced(std::move(early), std::move(late), sends_tokens);
}

}  // namespace npu::schedule
