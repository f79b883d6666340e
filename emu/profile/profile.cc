#include "emu/profile/profile.h"

#include <algorithm>

#include "emu/view/describe.h"

namespace npu::emu {
namespace {

constexpr int64_t kTimeBins = 8192;
constexpr int64_t kAddressBins = 256;
constexpr size_t kMaxSlices = 20'000;
constexpr size_t kMaxTurns = 8192;
constexpr size_t kMaxRegions = 64;

}  // namespace

Profile::Profile(const Program& program)
    : program_(program), latest_signaller_(program.isa().event_count), latest_latency_(program.isa().engines.size()) {
  all_.engines.assign(program.isa().engines.size(), {.busy = Histogram(kTimeBins), .stalled = Histogram(kTimeBins)});
  add_regions();
}

void Profile::add_regions() {
  const auto add = [&](std::string_view name, SpaceId space, int64_t address, int64_t bytes) {
    Histogram traffic(kAddressBins);
    traffic.cover(bytes);
    if (all_.regions.size() < kMaxRegions) {
      all_.regions.push_back({name, space, {address, address + bytes - 1}, traffic, traffic});
    }
  };
  for (size_t space = kGlobalSpace + 1; space < program_.isa().spaces.size(); ++space) {
    const isa::SpaceInfo& info = program_.isa().spaces[space];
    add(info.name, space, info.origin, program_.cpu.space_bytes(space));
  }
  for (const Segment& segment : program_.executable.segments) {
    if (segment.space == kGlobalSpace) add(segment.name, kGlobalSpace, segment.address, segment.size);
  }
}

void Profile::step(const Span& span) {
  const Operation& operation = *span.operation;
  if (operation.engine != isa::kScalarUnit) {
    add_stall(isa::kScalarUnit, {Stall::Kind::FullQueue, operation.engine}, span.reached, span.passed);
  } else if (operation.role == isa::Role::Wait) {
    add_wait(isa::kScalarUnit, span);
  }
  add_slice(isa::kScalarUnit, span);
  ++all_.engines[isa::kScalarUnit].busy_cycles;
  all_.engines[isa::kScalarUnit].busy.add(span.passed, span.passed + 1);
}

void Profile::complete(const Completion& completion) {
  const Operation& operation = completion.operation;
  if (operation.role == isa::Role::Signal) latest_signaller_[operation.event] = operation.engine;
  for (const Access& access : completion.accesses) add_traffic(access);
  if (operation.engine == isa::kScalarUnit) return;

  if (operation.role == isa::Role::Wait) add_wait(operation.engine, completion.span);
  if (!operation.synchronizes()) add_work(completion);
  add_slice(operation.engine, completion.span);
}

void Profile::finish(const Machine& /*machine*/, std::span<const int64_t> /*events*/, int64_t cycle) {
  all_.cycles = cycle;
  if (!all_.layers.empty()) give_time_to(all_.turns.empty() ? all_.layers.size() - 1 : all_.turns.back().layer, cycle);
  for (Measurements::Engine& engine : all_.engines) {
    engine.busy.cover(cycle);
    engine.stalled.cover(cycle);
  }
}

void Profile::add_work(const Completion& completion) {
  const auto& [operation, reached, passed, completed] = completion.span;
  const auto [cost, latency_cycles] = program_.timing_of(*completion.captured);
  latest_latency_[operation->engine] = latency_cycles;
  const bool uses_bus = program_.isa().engines[operation->engine].uses_bus;
  add_stall(operation->engine, {uses_bus ? Stall::Kind::Bus : Stall::Kind::StartUp}, reached, passed - cost.cycles);
  all_.engines[operation->engine].busy_cycles += cost.cycles;
  all_.engines[operation->engine].busy.add(passed - cost.cycles, passed);

  const size_t number = layer_of(*operation);
  Measurements::Layer& layer = all_.layers[number];
  layer.busy_cycles[operation->engine] += cost.cycles;
  layer.macs += cost.macs;
  layer.bus_bytes += cost.bus_bytes;
  const bool is_load = uses_bus && completion.write != nullptr && completion.write->space != kGlobalSpace;
  if (!is_load) give_time_to(number, completed);
}

// A transfer's signal comes one latency after its last beat.
void Profile::add_wait(isa::EngineId engine, const Span& span) {
  const isa::EngineId signaller = latest_signaller_[span.operation->event];
  const int64_t latency_begins = std::max(span.reached, span.passed - latest_latency_[signaller]);
  add_stall(engine, {Stall::Kind::Event, signaller}, span.reached, latency_begins);
  add_stall(engine, {Stall::Kind::Latency}, latency_begins, span.passed);
}

void Profile::add_stall(isa::EngineId engine, const Stall& stall, int64_t begins, int64_t ends) {
  if (begins >= ends) return;
  all_.engines[engine].stall_cycles[stall] += ends - begins;
  all_.engines[engine].stalled.add(begins, ends);
}

void Profile::add_slice(isa::EngineId track, const Span& span) {
  if (span.passed == span.reached) return;
  if (track == span.operation->engine) {
    Measurements::Instruction& sums = all_.instructions[span.operation];
    ++sums.runs;
    sums.cycles += span.passed - span.reached;
  }
  if (all_.slices.size() == kMaxSlices) {
    all_.has_every_slice = false;
    all_.slices.clear();
  }
  if (all_.has_every_slice) all_.slices.push_back({track, span});
}

void Profile::add_traffic(const Access& access) {
  for (Measurements::Region& region : all_.regions) {
    if (region.space != access.space || !region.addresses.contains(access.footprint.first())) continue;
    Histogram& traffic = access.writes ? region.written : region.read;
    access.footprint.for_each_run(
        [&](const Interval& run) { traffic.add(run.min - region.addresses.min, run.max + 1 - region.addresses.min); });
  }
}

size_t Profile::layer_of(const Operation& operation) {
  const std::string_view name = origin_of(program_.executable.layers, operation.address);
  const auto [entry, is_new] = layer_numbers_.try_emplace(name, all_.layers.size());
  if (is_new) all_.layers.push_back({.name = name, .busy_cycles = std::vector<int64_t>(all_.engines.size())});
  return entry->second;
}

void Profile::give_time_to(size_t layer, int64_t cycle) {
  std::vector<Measurements::Turn>& turns = all_.turns;
  const int64_t given = turns.empty() ? 0 : turns.back().ends;
  if (cycle <= given) return;
  all_.layers[layer].cycles += cycle - given;
  if (!turns.empty() && turns.back().layer == layer) turns.pop_back();

  // Turns are only drawn, so with too many, each takes in the one before it.
  if (turns.size() == kMaxTurns) {
    for (size_t index = 0; index < kMaxTurns / 2; ++index) turns[index] = turns[2 * index + 1];
    turns.resize(kMaxTurns / 2);
  }
  turns.push_back({layer, cycle});
}

}  // namespace npu::emu
