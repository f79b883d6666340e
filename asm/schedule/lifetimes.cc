#include "asm/schedule/lifetimes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "asm/schedule/busy.h"
#include "asm/schedule/coverage.h"
#include "asm/schedule/survey.h"
#include "support/base/format.h"

namespace npu::schedule {
namespace {

using object::SymbolId;

// Dependences are followed no further back than this.
constexpr double kMaxCopies = 8;

// Stands in for a count that is known only at run time, where costs are weighed.
constexpr double kUsualTrips = 8;

struct Turn {
  uint32_t before = 0;
  int64_t copies_wanted = 0;
  Coverage rewritten;  // By the trip that follows it.
};

// What a run, or one trip of a loop, does with a buffer.
struct Use {
  uint32_t first = 0;  // Statements of this level.
  uint32_t last = 0;
  double first_cycle = 0;  // If one instruction ran at a time.
  double last_cycle = 0;
  uint8_t engines = 0;
  bool is_written = false;
  bool outlasts_handover = false;  // Work passes from one compute engine to another while the buffer is in use.
  bool starts_with_turn = false;   // Its first statement is a loop that moves the buffer on.

  Coverage written;
  std::optional<Interval> read;       // By each instruction, and by each inner loop from outside its own trips.
  std::optional<Interval> inherited;  // The part of that which may be older than this run or trip.
  uint32_t inheritor = 0;             // An instruction that reads it.
  std::vector<Turn> turns;            // In inner loops.
};

struct Level {
  uint32_t head = 0;
  std::map<SymbolId, Use> uses;
  BusyCycles busy;
  double cycles = 0;
  isa::EngineId computing = isa::kScalarUnit;
  uint32_t handover = 0;  // The statement at which `computing` last changed.
};

void widen(std::optional<Interval>& hull, const Interval& more) {
  hull = hull ? Interval{std::min(hull->min, more.min), std::max(hull->max, more.max)} : more;
}

class LifetimeFinder : Survey {
 public:
  LifetimeFinder(std::span<const Statement> code, std::span<const SymbolFacts> symbols,
                 const std::map<SymbolId, Buffer>& buffers, const isa::Cpu& cpu)
      : Survey(code, symbols, cpu), buffers_(buffers) {}

  Lifetimes find() && {
    walk();
    std::erase_if(found_.all, [&](const Lifetime& lifetime) {
      return obstacles_.contains(lifetime.buffer) || has_own_slots_.contains(lifetime.buffer);
    });
    std::ranges::stable_sort(found_.all, {}, &Lifetime::first);
    for (const auto& [buffer, obstacle] : obstacles_) {
      if (wanted_.contains(buffer)) remark(buffer, obstacle.first, obstacle.second);
    }
    return std::move(found_);
  }

 private:
  void visit(uint32_t at) override {
    const Statement& statement = code_[at];
    Level& level = levels_.back();
    const isa::EngineId engine = statement.info->engine;
    const bool is_timed = levels_.size() > 1 && is_engine_work(statement);
    const double cycles = is_timed ? static_cast<double>(cycles_of(statement, cpu_)) : 0;
    if (is_timed && !uses_bus(engine) && std::exchange(level.computing, engine) != engine) level.handover = at;
    const auto names_buffer = [&](const Argument& argument) { return is_followed(argument.symbol); };
    if (std::ranges::any_of(statement.arguments, names_buffer)) note_accesses(at, cycles);
    level.busy.add(*cpu_.isa, engine, cycles);
    level.cycles += cycles;
  }

  // An instruction reads before it writes.
  void note_accesses(uint32_t at, double cycles) {
    const Statement& statement = code_[at];
    const isa::Effects effects = isa::effects_of(instruction_of(statement));
    const std::vector<Footprint> touched = footprints(at);
    for (const bool writes : {false, true}) {
      for (size_t i = 0; i < effects.count; ++i) {
        const isa::Effect& effect = effects.list[i];
        const auto argument = std::ranges::find(statement.arguments, effect.operand, &Argument::operand);
        if (effect.writes != writes || argument == statement.arguments.end() || !is_followed(argument->symbol))
          continue;
        Use& use = touch(argument->symbol, at, at, cycles);
        use.engines |= 1 << statement.info->engine;
        use.is_written |= writes;
        note_access(argument->symbol, use, at, touched[i], effect.range);
      }
    }
  }

  void note_access(SymbolId buffer, Use& use, uint32_t at, const Footprint& footprint, const isa::StridedRange& range) {
    const Value& offset = footprint.offset;
    if (offset.ring.size != 0) {
      has_own_slots_.insert(buffer);
    } else if (footprint.origin.kind != Origin::Kind::Section ||
               !Interval{0, symbols_[buffer].size - 1}.contains(footprint.hull)) {
      obstacles_.try_emplace(buffer, at, "this may reach outside it");
    } else if (!footprint.writes) {
      const Interval reach = footprint.pattern.hull();
      note_read(use, at, footprint.hull, {add_multiple(offset.sum, 1, {reach.min}), reach.max - reach.min + 1});
    } else if (std::optional<Extent> extent = solid_extent(offset.sum, range)) {
      use.written.add(std::move(*extent));
    }
  }

  static void note_read(Use& use, uint32_t at, const Interval& hull, const Extent& extent) {
    widen(use.read, hull);
    if (use.written.contains(extent) || use.written.contains(extent_of(hull))) return;
    if (!use.inherited) use.inheritor = at;
    widen(use.inherited, hull);
  }

  Use& touch(SymbolId buffer, uint32_t first, uint32_t last, double cycles) {
    Level& level = levels_.back();
    Use& use = level.uses.try_emplace(buffer, Use{.first = first, .first_cycle = level.cycles}).first->second;
    use.last = last;
    use.last_cycle = level.cycles + cycles;
    use.outlasts_handover = level.handover > use.first;
    return use;
  }

  void enter_loop(uint32_t head, Variable /*index*/) override { levels_.push_back({.head = head}); }

  void leave_loop(uint32_t end, Variable index) override {
    Level trip = std::move(levels_.back());
    levels_.pop_back();
    const double trips = index.is_bounded() ? index.max + 1.0 : kUsualTrips;
    for (auto& [buffer, inner] : trip.uses) {
      drop_unsafe_turns(buffer, inner);
      if (trips > 1) consider_turn(buffer, inner, trip);
      Use& use = touch(buffer, trip.head, end, trips * trip.cycles);
      use.engines |= inner.engines;
      use.is_written |= inner.is_written;
      if (use.first == trip.head) use.starts_with_turn = inner.starts_with_turn;
      if (inner.inherited) note_read(use, inner.inheritor, *inner.inherited, extent_of(*inner.inherited));
      use.written.add_loop(inner.written, index);
      std::ranges::move(inner.turns, std::back_inserter(use.turns));
    }
    Level& level = levels_.back();
    level.busy.add(trip.busy, trips);
    level.cycles += trips * trip.cycles;
  }

  void consider_turn(SymbolId buffer, Use& use, const Level& trip) {
    const bool is_shared = std::popcount(use.engines) > 1;
    if (use.starts_with_turn || !use.read || !use.is_written || !(is_shared || use.outlasts_handover)) return;
    wanted_.insert(buffer);
    if (use.inherited) {
      if (is_shared && !obstacles_.contains(buffer))
        remark(buffer, use.inheritor, "this may read what an earlier trip left");
      return;
    }
    if (!buffers_.at(buffer).obstacle.empty()) obstacles_.try_emplace(buffer, use.first, buffers_.at(buffer).obstacle);
    use.turns.push_back({use.first, is_shared ? count_copies(use, trip) : 2, use.written});
    use.starts_with_turn = true;
  }

  // A trip can start each time that the busiest engine has done its share of one. The copies must hold all the trips
  // that are then using the buffer, and one more takes up the waits for the bus and for other engines.
  int64_t count_copies(const Use& use, const Level& trip) const {
    double lifetime = use.last_cycle - use.first_cycle;
    for (size_t engine = 0; engine < cpu_.isa->engines.size(); ++engine) {
      if (uses_bus(engine) && (use.engines >> engine & 1) != 0)
        lifetime += static_cast<double>(cpu_.configuration.latency_cycles);
    }
    const double period = std::max(1.0, trip.busy.bound());
    return static_cast<int64_t>(std::clamp(std::ceil(lifetime / period) + 1, 2.0, kMaxCopies));
  }

  void drop_unsafe_turns(SymbolId buffer, Use& use) {
    std::erase_if(use.turns, [&](const Turn& turn) {
      if (!use.read || turn.rewritten.contains(extent_of(*use.read))) return false;
      remark(buffer, turn.before, "code around this loop reads bytes that a trip may not write");
      use.starts_with_turn = false;
      return true;
    });
  }

  void end_run(uint32_t /*after*/) override {
    for (auto& [buffer, use] : levels_.back().uses) {
      if (use.inherited)
        obstacles_.try_emplace(buffer, use.inheritor, "this may read what was written before a jump or call, or never");
      drop_unsafe_turns(buffer, use);
      if (use.turns.empty()) continue;
      Lifetime& lifetime = found_.all.emplace_back(Lifetime{buffer, use.first, use.last});
      for (const Turn& turn : use.turns) {
        lifetime.turns.push_back(turn.before);
        lifetime.copies_wanted = std::max(lifetime.copies_wanted, turn.copies_wanted);
      }
    }
    levels_.back() = {};
  }

  void remark(SymbolId buffer, uint32_t at, std::string_view reason) {
    if (is_followed(buffer)) found_.remarks.push_back(keeps_one_copy(code_[at], buffers_.at(buffer), reason));
  }

  bool is_followed(SymbolId id) const { return buffers_.contains(id) && !has_own_slots_.contains(id); }
  bool uses_bus(size_t engine) const { return cpu_.isa->engines[engine].uses_bus; }

  const std::map<SymbolId, Buffer>& buffers_;
  std::vector<Level> levels_ = std::vector<Level>(1);
  std::set<SymbolId> has_own_slots_;                                     // Those that the source indexes with a ring.
  std::set<SymbolId> wanted_;                                            // Those that some loop would move on.
  std::map<SymbolId, std::pair<uint32_t, std::string_view>> obstacles_;  // Where, and why.
  Lifetimes found_;
};

}  // namespace

Lifetimes find_lifetimes(std::span<const Statement> code, std::span<const SymbolFacts> symbols,
                         const std::map<SymbolId, Buffer>& buffers, const isa::Cpu& cpu) {
  return LifetimeFinder(code, symbols, buffers, cpu).find();
}

Remark keeps_one_copy(const Statement& statement, const Buffer& buffer, std::string_view reason) {
  return {{statement.origin, format("'{}' gets no copies here: {}", buffer.name, reason)}};
}

}  // namespace npu::schedule
