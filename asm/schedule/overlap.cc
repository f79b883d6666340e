#include "asm/schedule/overlap.h"

#include <bitset>
#include <utility>

#include "asm/schedule/choice.h"
#include "asm/schedule/remarks.h"
#include "asm/schedule/summary.h"
#include "support/base/pages.h"

namespace npu::schedule {
namespace {

using isa::Role;
using Kind = Synchronization::Kind;

class Overlapper {
 public:
  Overlapper(std::span<const Statement> code, const Structure& structure, std::span<const SymbolFacts> symbols,
             const isa::Cpu& cpu, bool wants_remarks)
      : code_(code),
        structure_(structure),
        flow_(find_flow(code, structure, symbols, *cpu.isa)),
        symbols_(symbols),
        cpu_(cpu),
        registers_(*cpu.isa),
        added_{.wants_remarks = wants_remarks} {}

  Additions synchronize() && {
    // A call must know which events its routine uses, wherever that is written.
    for (uint32_t at = 0; at < code_.size(); ++at) {
      if (is_carried_routine(at)) schedule_routine(at);
    }
    registers_.forget_all();
    for (uint32_t at = 0; at < code_.size();) {
      if (is_carried_routine(at)) {
        at = partner(at) + 1;
      } else if (breaks(at)) {
        forget_across(at++);
      } else {
        at = schedule_outermost(at);
      }
    }
    return std::move(added_);
  }

 private:
  using FootprintsByEngine = std::array<std::vector<Footprint>, kMaxEngines>;

  bool breaks(uint32_t at) const { return flow_.points[at].cause != Break::None; }
  uint32_t partner(uint32_t at) const { return flow_.points[at].partner; }
  bool is_carried_routine(uint32_t at) const { return flow_.points[at].cause == Break::Routine && partner(at) != 0; }

  // Inside a choice: a branch, a jump, or a label that one goes to.
  bool is_junction(uint32_t at) const {
    const Role role = role_of(code_[at]);
    return structure_.breaks_block[at] && role != Role::Loop && role != Role::Call;
  }

  // Returns the statement after the block. There every event is zero, and the engines are idle unless it is a halt.
  uint32_t schedule_outermost(uint32_t at) {
    Block block{.is_outermost = true};
    uint32_t end = at;
    while (!breaks(end)) ++end;
    reserve_in_huge_pages(block.steps, end - at + 1);
    DependenceFinder finder(block, cpu_.isa->queue_depth, added_);
    while (at < end) at = add_step(finder, at);
    if ((block.engines & ~(1 << isa::kScalarUnit)) == 0) return at;

    const bool drains = flow_.points[at].cause != Break::Halt;
    if (drains) finder.add({.first = at, .last = at, .engines = 1 << isa::kScalarUnit, .is_barrier = true});
    if (drains && added_.wants_remarks) added_.remark(explain_drain(code_, at, flow_.points[at]));
    const auto orderings = std::move(finder).finish();
    for_each_channel([&](Channel channel) {
      place_all_tokens(block, channel, orderings[channel.event()], at, drains ? isa::kScalarUnit : channel.consumer);
    });
    return at;
  }

  // Has `collector` take, before the statement `end`, the tokens that are left. Returns whether the block sends any.
  bool place_all_tokens(const Block& block, Channel channel, const Ordering& ordering, uint32_t end,
                        isa::EngineId collector) {
    const TokenFlow flow = place_tokens(block, channel, ordering.dependences, added_.synchronizations);
    if (flow.in_flight > 0) {
      added_.synchronizations.push_back(
          {end, end, Kind::Collect, collector, channel.event(), static_cast<uint32_t>(flow.in_flight)});
    }
    return flow.is_used;
  }

  // Returns the statement after the step.
  uint32_t add_step(DependenceFinder& finder, uint32_t at) {
    const Statement& statement = code_[at];
    const auto add_compound = [&](Step step) {
      const uint32_t next = step.last + 1;
      if (step.engines != 0) finder.add(std::move(step));
      return next;
    };
    if (statement.info == nullptr) return at + 1;
    switch (statement.info->role) {
      case Role::Loop:
        return add_compound(schedule_loop(at));
      case Role::Branch:
      case Role::Jump:
        return add_compound(schedule_choice(at));
      case Role::Call:
        return add_compound(summarize_call(at));
      case Role::None:
        add_instruction(finder, at);
        [[fallthrough]];
      default:
        registers_.execute(statement);
        return at + 1;
    }
  }

  void add_instruction(DependenceFinder& finder, uint32_t at) {
    const isa::EngineId engine = code_[at].info->engine;
    Step step{at, at, static_cast<uint8_t>(1 << engine)};
    step.accesses.footprints = find_footprints(code_[at], registers_, symbols_, cpu_);
    if (rehearsal_ != nullptr) std::ranges::copy(step.accesses.footprints, std::back_inserter((*rehearsal_)[engine]));
    if (engine != isa::kScalarUnit || !step.accesses.footprints.empty()) finder.add(std::move(step));
  }

  Step schedule_loop(uint32_t head) {
    const uint32_t end = structure_.loop_end[head];
    const auto routine_of = [&](const Statement& call) {
      const uint32_t label = structure_.targets[&call - code_.data()];
      return code_.subspan(label, partner(label) - label);
    };
    const OpenLoop open = registers_.enter(code_.subspan(head, end - head + 1), routine_of);
    Block body{.index = open.index};
    DependenceFinder finder(body, cpu_.isa->queue_depth, added_);
    for (uint32_t at = head + 1; at < end;) at = add_step(finder, at);
    registers_.leave(open);
    if (rehearsal_ != nullptr) widen_rehearsal(head, open.index);

    Step loop{.first = head, .last = end, .engines = body.engines};
    if (loop.engines == 0) return loop;
    loop.channels.resize(kChannelCount);
    if (!sharing_) sharing_.emplace(code_, symbols_);
    const auto orderings = std::move(finder).finish();
    for_each_channel([&](Channel channel) {
      const Ordering& ordering = orderings[channel.event()];
      const TokenFlow flow = place_tokens(body, channel, ordering.dependences, added_.synchronizations);
      loop.channels[channel.event()] = summarize(body, channel, ordering, flow, *sharing_);
    });
    return loop;
  }

  Step schedule_choice(uint32_t first) {
    const uint32_t last = partner(first);
    Choice choice(registers_, added_);
    for (uint32_t at = first; at <= last; ++at) {
      if (!is_junction(at)) {
        Step arm = schedule_arm(at, [&](uint32_t next) { return is_junction(next); });
        at = arm.last + 1;
        choice.add_arm(std::move(arm));
      }
      const Role role = role_of(code_[at]);
      if (role == Role::Branch) choice.branch_to(structure_.targets[at]);
      if (role == Role::Jump) choice.jump_to(structure_.targets[at]);
      if (role == Role::None) choice.reach(at);
    }
    return std::move(choice).finish(first, last);
  }

  // Schedules code that begins and ends with no token in flight, and does not drain.
  template <typename Ends>
  Step schedule_arm(uint32_t first, const Ends& ends) {
    Block block;
    DependenceFinder finder(block, cpu_.isa->queue_depth, added_);
    uint32_t end = first;
    while (!ends(end)) end = add_step(finder, end);

    Step arm{.first = first, .last = end - 1, .engines = block.engines};
    if (arm.engines == 0) return arm;
    arm.channels.resize(kChannelCount);
    const auto orderings = std::move(finder).finish();
    for_each_channel([&](Channel channel) {
      const Ordering& ordering = orderings[channel.event()];
      const bool sends_tokens = place_all_tokens(block, channel, ordering, end, channel.consumer);
      arm.channels[channel.event()] = summarize_arm(block, channel, ordering, sends_tokens);
    });
    return arm;
  }

  Step walk_routine(uint32_t label) {
    return schedule_arm(label + 1, [&](uint32_t at) { return at == partner(label); });
  }

  // Its waits must do for every caller, so nothing is known of the registers.
  void schedule_routine(uint32_t label) {
    registers_.forget_all();
    const Step routine = walk_routine(label);
    std::bitset<kChannelCount>& events = events_of_routines_[label];
    for (size_t event = 0; event < routine.channels.size(); ++event) {
      events[event] = routine.channels[event].in_flight.has_value();
    }
  }

  // The routine is walked again with this caller's registers, to see what it touches. The waits that this finds are not
  // the ones it has, so they are dropped, and none of its accesses counts as covered by them.
  Step summarize_call(uint32_t call) {
    const uint32_t label = structure_.targets[call];
    FootprintsByEngine touched;
    Additions real = std::exchange(added_, {});
    rehearsal_ = &touched;
    Step step{call, call, walk_routine(label).engines};
    rehearsal_ = nullptr;
    added_ = std::move(real);

    step.channels.resize(kChannelCount);
    for_each_channel([&](Channel channel) {
      step.channels[channel.event()] = summarize_balanced(touched[channel.consumer], touched[channel.producer],
                                                          events_of_routines_[label][channel.event()]);
    });
    return step;
  }

  // What was touched inside the loop at `head` comes to stand for all its trips.
  void widen_rehearsal(uint32_t head, Variable index) {
    for (std::vector<Footprint>& footprints : *rehearsal_) {
      for (Footprint& footprint : footprints) {
        if (footprint.statement > &code_[head]) footprint = during(footprint, index, {false, 0, index.max});
      }
    }
  }

  void forget_across(uint32_t at) {
    const Role role = role_of(code_[at]);
    if (role == Role::Branch) return;
    if (role != Role::Call) return registers_.forget_all();
    const bool is_near = structure_.targets[at] != kNoStatement;
    registers_.forget_if([&](isa::RegisterId id) {
      return !cpu_.isa->registers[id].is_saved || (is_near && flow_.changed_by_routines[id]);
    });
  }

  std::span<const Statement> code_;
  const Structure& structure_;
  const Flow flow_;
  std::span<const SymbolFacts> symbols_;
  const isa::Cpu& cpu_;
  Registers registers_;
  Additions added_;
  std::optional<Sharing> sharing_;                                     // Only loops need it.
  std::map<uint32_t, std::bitset<kChannelCount>> events_of_routines_;  // By label.
  FootprintsByEngine* rehearsal_ = nullptr;                            // Set while a call's routine is walked.
};

}  // namespace

Additions overlap(std::span<const Statement> code, const Structure& structure, std::span<const SymbolFacts> symbols,
                  const isa::Cpu& cpu, bool wants_remarks) {
  return Overlapper(code, structure, symbols, cpu, wants_remarks).synchronize();
}

}  // namespace npu::schedule
