#include "emu/emulator.h"

#include <algorithm>
#include <utility>

#include "emu/run_error.h"
#include "emu/simulation.h"
#include "emu/view/describe.h"

namespace npu::emu {
namespace {

std::vector<Port> ports_of(const std::vector<PlacedPort>& placed) {
  std::vector<Port> ports;
  ports.reserve(placed.size());
  for (const PlacedPort& each : placed) ports.push_back(each.port);
  return ports;
}

int64_t bytes_outside_ports(const Segment& segment, const Executable& executable) {
  int64_t bytes = segment.size;
  for (const auto* ports : {&executable.inputs, &executable.outputs}) {
    for (const PlacedPort& placed : *ports) {
      if (placed.address - segment.address < segment.size) bytes -= placed.port.type.bytes();
    }
  }
  return std::max<int64_t>(bytes, 0);
}

void add_sizes(Statistics& statistics, const Executable& executable) {
  for (const Segment& segment : executable.segments) {
    if (segment.space != kGlobalSpace) continue;
    if (segment.executable) {
      statistics.code_bytes += segment.size;
    } else if (segment.writable && !segment.contents.empty()) {
      statistics.state_bytes += segment.size;
    } else if (segment.writable) {
      statistics.arena_bytes += bytes_outside_ports(segment, executable);
    } else {
      statistics.constant_bytes += std::ssize(segment.contents);
    }
  }
}

}  // namespace

struct Emulator::State {
  State(Executable executable, std::string name, const Options& chosen)
      : options(chosen),
        program(std::move(executable), std::move(name)),
        inputs(ports_of(program.executable.inputs)),
        outputs(ports_of(program.executable.outputs)) {}

  void load_inputs(Machine& machine, const Batch& batch, int64_t sample) const {
    machine.memory.start_sample();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::span<uint8_t> port = machine.memory.bytes_of(program.executable.inputs[i]);
      ensure(batch.sample(i, sample).size() == port.size());
      std::ranges::copy(batch.sample(i, sample), port.begin());
    }
  }

  void store_outputs(Machine& machine, Batch& batch, int64_t sample) const {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::span<uint8_t> port = machine.memory.bytes_of(program.executable.outputs[i]);
      ensure(batch.sample(i, sample).size() == port.size());
      std::ranges::copy(port, batch.sample(i, sample).begin());
    }
  }

  RunError explain(const Fault& fault, int64_t sample) const {
    std::vector<Diagnostic> diagnostics = to_diagnostics(program, fault);
    if (sample > 0) {
      diagnostics.push_back({Severity::Note, program.name, format("in sample {}, counting from 0", sample)});
    }
    const std::optional<uint32_t> address = fault.remarks.front().instruction;
    return {std::move(diagnostics), address ? origin_of(program.executable.layers, *address) : "", sample};
  }

  Options options;
  Program program;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

Emulator::Emulator(Executable executable, std::string name, const Options& options)
    : state_(std::make_unique<State>(std::move(executable), std::move(name), options)) {}

Emulator::~Emulator() = default;

const Program& Emulator::program() const { return state_->program; }
const std::vector<Port>& Emulator::inputs() const { return state_->inputs; }
const std::vector<Port>& Emulator::outputs() const { return state_->outputs; }

Statistics Emulator::run(const Batch& inputs, Batch& outputs, const Observation& observation) {
  Machine machine(program().executable, program().cpu);
  Statistics first;
  for (int64_t sample = 0; sample < inputs.samples; ++sample) {
    try {
      state_->load_inputs(machine, inputs, sample);
      Simulation simulation(
          program(), machine, state_->options,
          sample == observation.sample.value_or(sample) ? observation.observers : std::span<Observer* const>());
      while (simulation.advance()) continue;
      if (sample == 0) first = simulation.statistics();
      if (simulation.was_stopped()) break;
      state_->store_outputs(machine, outputs, sample);
    } catch (const Fault& fault) {
      throw state_->explain(fault, sample);
    }
  }
  add_sizes(first, program().executable);
  return first;
}

}  // namespace npu::emu
