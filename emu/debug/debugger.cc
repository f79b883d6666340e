#include "emu/debug/debugger.h"

#include <algorithm>
#include <utility>

#include "emu/view/describe.h"
#include "support/base/file.h"
#include "support/base/text.h"
#include "support/data/npy.h"

namespace npu::emu {
namespace {

constexpr std::string_view kRegisters = "registers";
constexpr int64_t kElementsPerLine = 16;

std::string spell_elements(ElementType type, const uint8_t* data, int64_t first, int64_t count) {
  std::string text;
  for (int64_t index = first; index < first + count; ++index) {
    if (is_float(type)) {
      append(text, " {}", load_float(type, data, index));
    } else {
      append(text, " {:4}", load_element(type, data, index));
    }
  }
  return text;
}

// Each line starts with the index of its first element.
std::string spell_rows(const Array& array) {
  const Shape& shape = array.type.shape;
  const int64_t row_length = shape.empty() ? 1 : shape.back();
  std::string text;
  for (int64_t first = 0; first < element_count(shape);) {
    Shape index(shape.size());
    for (int64_t axis = std::ssize(shape) - 1, rest = first; axis >= 0; rest /= shape[axis--]) {
      index[axis] = rest % shape[axis];
    }
    const int64_t count = std::min(kElementsPerLine, row_length - first % row_length);
    append(text, "  {:12}{}\n", to_string(index), spell_elements(array.type.element, array.data.data(), first, count));
    first += count;
  }
  return text;
}

// The first of the watched elements that lie wholly in `run`, whose bytes are at `data`.
std::string spell_written(const DataPlace& watched, const Interval& run, const uint8_t* data) {
  const int64_t size = byte_size(watched.type.element);
  const int64_t first = watched.address + round_up(std::max<int64_t>(run.min - watched.address, 0), size);
  const int64_t count = (std::min(run.max, watched.bytes().max) + 1 - first) / size;
  if (count <= 0) return {};
  return spell_elements(watched.type.element, data + (first - run.min), 0, std::min(count, kElementsPerLine)) +
         (count > kElementsPerLine ? " ..." : "");
}

}  // namespace

Debugger::Debugger(const Program& program, const DebugRequest& request, std::function<void(std::string_view)> print)
    : program_(program), print_(std::move(print)), arrivals_left_(request.stop_count) {
  for (const std::string& text : request.stops) {
    std::ranges::copy(find_instructions(program, text), std::back_inserter(stops_));
  }
  std::ranges::sort(stops_);
  for (const std::string& text : request.watches) watches_.push_back(find_data(program, text));
  for (const std::string& text : request.dumps) dumps_.push_back(parse_dump(text));
}

Debugger::Dump Debugger::parse_dump(std::string_view text) const {
  const std::string_view subject = text.substr(0, text.find('='));
  const std::string path(text.substr(std::min(subject.size() + 1, text.size())));
  if (subject == kRegisters) return {std::nullopt, path};
  return {find_data(program_, subject), path};
}

std::vector<std::string> Debugger::dump_paths() const {
  std::vector<std::string> paths;
  for (const Dump& dump : dumps_) {
    if (!dump.path.empty()) paths.push_back(dump.path);
  }
  return paths;
}

bool Debugger::stops_before(const Operation& operation) {
  if (std::ranges::binary_search(stops_, operation.address) && --arrivals_left_ == 0) stopped_at_ = &operation;
  return has_stopped();
}

void Debugger::complete(const Completion& completion) {
  for (const DataPlace& watched : watches_) {
    for (const bool writes : {false, true}) {
      for (const Access& access : completion.accesses) {
        if (access.writes == writes && access.space == watched.space) report_access(completion, access, watched);
      }
    }
  }
}

void Debugger::report_access(const Completion& completion, const Access& access, const DataPlace& watched) const {
  std::optional<Interval> touched;
  std::string values;
  int64_t bytes_before = 0;
  access.footprint.for_each_run([&](const Interval& run) {
    const int64_t offset = std::exchange(bytes_before, bytes_before + run.max - run.min + 1);
    const Interval part{std::max(run.min, watched.bytes().min), std::min(run.max, watched.bytes().max)};
    if (part.min > part.max) return;
    if (!touched && access.writes) values = spell_written(watched, run, &completion.write->bytes[offset]);
    touched = touched ? Interval{std::min(touched->min, part.min), std::max(touched->max, part.max)} : part;
  });
  if (!touched) return;
  print_(format("cycle {}: {}\n  {} bytes {}..{} of {}{}{}\n", completion.span.completed,
                describe(completion.operation), access.writes ? "writes" : "reads", touched->min - watched.address,
                touched->max - watched.address, one_line(watched.name), values.empty() ? "" : ":", values));
}

void Debugger::finish(const Machine& machine, std::span<const int64_t> events, int64_t cycle) {
  if (has_stopped()) print_(format("cycle {}: stopped before {}\n", cycle, describe(*stopped_at_)));
  for (const Dump& dump : dumps_) {
    if (dump.place) {
      dump_memory(machine, *dump.place, dump.path);
    } else {
      dump_registers(machine, events, dump.path);
    }
  }
}

void Debugger::dump_registers(const Machine& machine, std::span<const int64_t> events, const std::string& path) const {
  Array array{{ElementType::I32, {std::ssize(machine.registers)}}};
  std::string text = "registers and events that are not zero:\n";
  for (size_t number = 0; number < machine.registers.size(); ++number) {
    const uint32_t value = machine.registers[number];
    push(array.data, value);
    if (value == 0) continue;
    append(text, "  {:8} {:#010x} {}\n", machine.isa.registers[number].name, value, static_cast<int32_t>(value));
  }
  for (size_t event = 0; event < events.size(); ++event) {
    if (events[event] != 0) append(text, "  event {:<2} {}\n", event, events[event]);
  }
  path.empty() ? print_(text) : write_npy(path, array);
}

void Debugger::dump_memory(const Machine& machine, const DataPlace& place, const std::string& path) const {
  const ByteSpan bytes = machine.memory.peek(place.space, place.bytes());
  const Array array{place.type, {bytes.begin(), bytes.end()}};
  if (!path.empty()) return write_npy(path, array);
  print_(format("{}: {} in {}\n{}", one_line(place.name), to_string(place.type),
                one_line(describe_bytes(program_, place.space, place.bytes())), spell_rows(array)));
}

// "relu.s:7: VRELU result, tile, 4", with an address where the line is not known.
std::string Debugger::describe(const Operation& operation) const {
  const std::string_view line = origin_of(program_.executable.lines, operation.address);
  return one_line(format("{}: {}", line.empty() ? format("{:#010x}", operation.address) : std::string(line),
                         disassemble(program_, operation)));
}

}  // namespace npu::emu
