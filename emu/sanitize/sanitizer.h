// Finds what would go wrong under some timing, though it may have gone right under this one. It works from the
// accesses that really happened, and shares nothing with the scheduler that it checks.
//
// A race or an overrun stops the run at once. A lesser finding is held back until the run ends, because a missing wait
// often shows first as a read of memory that its producer has yet to write, and the race is the better report.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "emu/sanitize/bounds.h"
#include "emu/sanitize/ordering.h"
#include "emu/sanitize/stamp_map.h"

namespace npu::emu {

// Watches one sample.
class Sanitizer {
 public:
  explicit Sanitizer(const Program& program);

  void check_bounds(const Operation& operation, const isa::Instruction& captured) {
    bounds_.issue(operation, captured);
  }

  // Instructions that touch neither memory nor events may be left out of both.
  void issue(const Operation& operation) { ordering_.issue(operation); }
  void retire(const Operation& operation, std::span<const Access> accesses);

  // The finding that is being held back, if any.
  const std::vector<Remark>& suspicion() const { return suspicion_; }
  void report_suspicion();

  // Throws whatever is wrong with a run that has ended. `events` are their last values.
  void finish(std::span<const int64_t> events);

 private:
  // Of one engine.
  struct Reads {
    StampMap stamps;
    Stamp latest;  // What follows this follows them all.
  };

  struct Shadow {
    StampMap writes;
    std::array<Stamp, Ordering::kMaxEngines> latest_writes;
    std::array<Reads, Ordering::kMaxEngines> reads;
  };

  struct Touch {
    Stamp stamp;
    bool writes = false;
  };

  struct Conflict {
    Touch touch;
    Interval bytes;
  };

  void check_read(const Stamp& reader, SpaceId space, const Footprint& bytes);
  void check_write(const Stamp& writer, SpaceId space, const Footprint& bytes);
  std::optional<Conflict> find_conflict(const Shadow& shadow, const Footprint& written, isa::EngineId engine) const;
  std::optional<StampMap::Piece> find_unordered(const StampMap& stamps, const Footprint& bytes,
                                                isa::EngineId engine) const;
  [[noreturn]] void report_race(Touch first, Touch second, SpaceId space, const Interval& bytes);
  void suspect_stand_in(const Operation& signal, const Reliance& reliance);

  const Program& program_;
  Bounds bounds_;
  Ordering ordering_;
  std::vector<Shadow> shadows_;  // By space.
  std::vector<Remark> suspicion_;
};

}  // namespace npu::emu
