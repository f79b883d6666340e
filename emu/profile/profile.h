// Where a run's cycles and bytes went. It keeps sums, and single instructions only while they are few, so its size does
// not grow with the length of the run.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "emu/observer.h"
#include "emu/profile/histogram.h"
#include "emu/program.h"
#include "emu/view/trace.h"

namespace npu::emu {

struct Stall {
  enum class Kind : uint8_t { StartUp, Bus, Latency, Event, FullQueue };

  Kind kind = Kind::Event;
  isa::EngineId other = isa::kScalarUnit;  // Whose signal or whose queue.

  auto operator<=>(const Stall&) const = default;
};

struct Measurements {
  struct Engine {
    int64_t busy_cycles = 0;
    std::map<Stall, int64_t> stall_cycles;
    Histogram busy;  // This and `stalled` are over time.
    Histogram stalled;
  };

  // Layers overlap, so each cycle goes to the layer of the next work to complete. Loads, which run far ahead, get none.
  struct Layer {
    std::string_view name;
    int64_t cycles = 0;
    std::vector<int64_t> busy_cycles;  // By engine.
    int64_t macs = 0;
    int64_t bus_bytes = 0;
  };

  struct Turn {
    size_t layer = 0;
    int64_t ends = 0;
  };

  struct Instruction {
    int64_t runs = 0;
    int64_t cycles = 0;
  };

  // An on-chip memory, or a segment of global memory.
  struct Region {
    std::string_view name;
    SpaceId space = kGlobalSpace;
    Interval addresses;
    Histogram read;  // This and `written` are over offsets.
    Histogram written;
  };

  int64_t cycles = 0;
  std::vector<Engine> engines;
  std::vector<Layer> layers;
  std::vector<Turn> turns;
  std::unordered_map<const Operation*, Instruction> instructions;
  std::vector<Region> regions;
  std::vector<Slice> slices;
  bool has_every_slice = true;  // Else it has none.
};

class Profile : public Observer {
 public:
  explicit Profile(const Program& program);

  void step(const Span& span) override;
  void complete(const Completion& completion) override;
  void finish(const Machine& machine, std::span<const int64_t> events, int64_t cycle) override;

  const Measurements& measurements() const { return all_; }

 private:
  void add_regions();
  void add_work(const Completion& completion);
  void add_wait(isa::EngineId engine, const Span& span);
  void add_stall(isa::EngineId engine, const Stall& stall, int64_t begins, int64_t ends);
  void add_slice(isa::EngineId track, const Span& span);
  void add_traffic(const Access& access);
  size_t layer_of(const Operation& operation);
  void give_time_to(size_t layer, int64_t cycle);

  const Program& program_;
  Measurements all_;
  std::unordered_map<std::string_view, size_t> layer_numbers_;
  std::vector<isa::EngineId> latest_signaller_;  // By event.
  std::vector<int64_t> latest_latency_;          // Of each engine's work.
};

// One page that needs no other file and no network.
std::string to_profile_page(const Program& program, const Measurements& measurements);

}  // namespace npu::emu
