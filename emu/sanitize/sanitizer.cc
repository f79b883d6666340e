#include "emu/sanitize/sanitizer.h"

#include <utility>

#include "emu/sanitize/advice.h"
#include "emu/view/describe.h"

namespace npu::emu {
namespace {

Interval addresses_of(uint32_t address, int64_t bytes) { return {address, address + bytes - 1}; }

bool is_nobody(const Stamp& stamp) { return stamp.number == Stamp::kNobody; }

std::string_view verb(bool writes) { return writes ? "writes" : "reads"; }

}  // namespace

Sanitizer::Sanitizer(const Program& program)
    : program_(program), bounds_(program), ordering_(program.isa()), shadows_(program.isa().spaces.size()) {
  const Executable& executable = program.executable;
  const auto written_by_host = [&](uint32_t address, int64_t bytes) {
    if (bytes > 0) shadows_[kGlobalSpace].writes.assign(addresses_of(address, bytes), {Stamp::kHost});
  };
  for (const Segment& segment : executable.segments) {
    if (segment.space == kGlobalSpace) written_by_host(segment.address, std::ssize(segment.contents));
  }
  for (const PlacedPort& input : executable.inputs) written_by_host(input.address, input.port.type.bytes());
}

void Sanitizer::retire(const Operation& operation, std::span<const Access> accesses) {
  const Stamp stamp = ordering_.retire(operation);
  if (operation.role == isa::Role::Wait) ordering_.wait(stamp);
  if (operation.role == isa::Role::Signal) {
    if (const std::optional<Reliance> reliance = ordering_.signal(stamp)) suspect_stand_in(operation, *reliance);
  }
  for (const Access& access : accesses) {
    if (!access.writes && !access.is_constant) check_read(stamp, access.space, access.footprint);
  }
  for (const Access& access : accesses) {
    if (access.writes) check_write(stamp, access.space, access.footprint);
  }
}

void Sanitizer::check_read(const Stamp& reader, SpaceId space, const Footprint& bytes) {
  Shadow& shadow = shadows_[space];
  const Operation& operation = *reader.operation;
  Reads& reads = shadow.reads[operation.engine];
  reads.stamps.assign(bytes, reader);
  reads.latest = reader;

  const auto is_amiss = [&](const Stamp& writer) {
    return is_nobody(writer) || !ordering_.follows(operation.engine, writer);
  };
  const std::optional<StampMap::Piece> amiss = shadow.writes.find(bytes, is_amiss);
  if (!amiss) return;
  if (const auto write = find_unordered(shadow.writes, bytes, operation.engine)) {
    report_race({write->stamp, true}, {reader, false}, space, write->bytes);
  }
  if (!suspicion_.empty()) return;
  suspicion_ = {{Severity::Error, operation.address,
                 format("reads {}, which nothing has written", describe_bytes(program_, space, amiss->bytes))}};
}

void Sanitizer::check_write(const Stamp& writer, SpaceId space, const Footprint& bytes) {
  Shadow& shadow = shadows_[space];
  const isa::EngineId engine = writer.operation->engine;
  if (find_conflict(shadow, bytes, engine)) {
    // The report is of the first run that has any.
    bytes.for_each_run([&](const Interval& run) {
      if (const auto conflict = find_conflict(shadow, run, engine)) {
        report_race(conflict->touch, {writer, true}, space, conflict->bytes);
      }
    });
  }
  shadow.writes.assign(bytes, writer);
  shadow.latest_writes[engine] = writer;
}

std::optional<Sanitizer::Conflict> Sanitizer::find_conflict(const Shadow& shadow, const Footprint& written,
                                                            isa::EngineId engine) const {
  for (const Reads& reads : shadow.reads) {
    if (ordering_.follows(engine, reads.latest)) continue;
    if (const auto read = find_unordered(reads.stamps, written, engine)) return {{{read->stamp, false}, read->bytes}};
  }
  const auto is_followed = [&](const Stamp& write) { return ordering_.follows(engine, write); };
  if (std::ranges::all_of(shadow.latest_writes, is_followed)) return std::nullopt;
  if (const auto write = find_unordered(shadow.writes, written, engine)) return {{{write->stamp, true}, write->bytes}};
  return std::nullopt;
}

std::optional<StampMap::Piece> Sanitizer::find_unordered(const StampMap& stamps, const Footprint& bytes,
                                                         isa::EngineId engine) const {
  return stamps.find(bytes, [&](const Stamp& other) { return !ordering_.follows(engine, other); });
}

void Sanitizer::report_race(Touch first, Touch second, SpaceId space, const Interval& bytes) {
  // The program's order tells which was meant to come first, except that nobody means to read what is not yet written.
  const bool read_came_too_soon = !first.writes && shadows_[space].writes.find(bytes, is_nobody);
  if (read_came_too_soon || second.stamp.number < first.stamp.number) std::swap(first, second);

  const Operation& earlier = *first.stamp.operation;
  const Operation& later = *second.stamp.operation;
  const Remark race{
      Severity::Error, later.address,
      format("race: {} {} {}, which {} {}, and nothing orders them", describe_actor(program_.isa(), later),
             verb(second.writes), describe_bytes(program_, space, bytes), describe_actor(program_.isa(), earlier),
             verb(first.writes))};
  const Remark other{Severity::Note, earlier.address, format("the {} is here", first.writes ? "write" : "read")};
  suspicion_.clear();
  throw Fault({race, other, advise_order(program_, earlier, later, first.stamp.number < second.stamp.number)});
}

void Sanitizer::suspect_stand_in(const Operation& signal, const Reliance& reliance) {
  if (!suspicion_.empty()) return;
  suspicion_ = {{Severity::Error, signal.address,
                 format("race: this signal on event {} could end a wait that is meant for another; give it an event "
                        "of its own",
                        signal.event)},
                {Severity::Note, reliance.wait->address, "the wait is here"},
                {Severity::Note, reliance.signal.operation->address, "in this run, it was ended by this signal"}};
}

void Sanitizer::report_suspicion() {
  if (!suspicion_.empty()) throw Fault(std::exchange(suspicion_, {}));
}

void Sanitizer::finish(std::span<const int64_t> events) {
  std::vector<Remark> remarks = std::exchange(suspicion_, {});
  for (const auto& [port, address] : program_.executable.outputs) {
    if (port.type.bytes() == 0) continue;
    if (const auto gap = shadows_[kGlobalSpace].writes.find(addresses_of(address, port.type.bytes()), is_nobody)) {
      remarks.push_back({Severity::Error, std::nullopt,
                         format("the program never writes bytes {}..{} of the output '{}'", gap->bytes.min - address,
                                gap->bytes.max - address, port.name)});
    }
  }
  for (size_t event = 0; event < events.size(); ++event) {
    if (events[event] == 0) continue;
    const Operation& signal = *ordering_.latest_signal(event);
    remarks.push_back({Severity::Error, signal.address,
                       format("event {} still holds {} at the end: a signal has no wait", event, events[event])});
    remarks.push_back(advise_on_leftover(program_, signal, events[event]));
  }
  if (!remarks.empty()) throw Fault(std::move(remarks));
}

}  // namespace npu::emu
