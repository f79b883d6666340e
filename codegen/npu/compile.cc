#include "codegen/npu/compile.h"

#include <set>

#include "asm/assemble/assembler.h"
#include "asm/link/linker.h"
#include "codegen/npu/kernel_writer.h"
#include "codegen/npu/legalize.h"
#include "codegen/npu/moves.h"
#include "codegen/npu/program.h"
#include "codegen/npu/states.h"
#include "support/base/text.h"

namespace npu::backend {
namespace {

// Further ahead than this, prologues would fill the load engine's queue and so stall the scalar unit.
constexpr size_t kMaxPrefetchTasks = 2;

// Keeping a state's new value on the chip is worth a copy if it takes at most this share of the scratchpad.
constexpr int64_t kSmallStateDivisor = 8;

// A layer's staging is never under three sixteenths of the scratchpad, so tables of this share leave room for a tile.
constexpr int64_t kTablesDivisor = 8;

// Compiles the operators in order.
class TaskMaker {
 public:
  explicit TaskMaker(Program& program) : program_(program), emitter_(program.cpu), kernels_(program.cpu) {}

  void add(const Layer& layer) {
    const Tiling tiling = choose_tiling(layer, program_.homes, program_.cpu, budget_);
    budget_.prefetch_cycles = tiling.cycles;
    const auto results = [](const Shape& axes) { return to_string(Shape(axes.begin(), axes.end() - kReducedAxes)); };
    Task task{layer.name,
              {layer.operands.back().view.tensor},
              format("layer {}", layers_++),
              format("{}, as {} in tiles of {}", tensor_symbol(layer.operands.back().view.tensor), results(layer.space),
                     results(tiling.tile)),
              emitter_.emit(layer, tiling, 0)};
    for (const Operand& operand : layer.operands) task.tensors.push_back(operand.view.tensor);
    add(std::move(task), tiling.staging_bytes());
  }

  void add(const ir::Operator& op) {
    MoveCode move =
        emit_move(program_.cpu, program_.graph, program_.homes, op, format("move{}.", moves_), budget_.staging_bytes);
    if (move.code.body.empty()) return;
    add({op.name(),
         {op.output},
         format("move {}", moves_++),
         format("{}, as {}", tensor_symbol(op.output), to_string(op.shape)),
         std::move(move.code),
         std::move(move.sources)},
        move.staging_bytes);
  }

  // A kernel's buffers lie over all others, so nothing may be loaded for a later task before it.
  void add(const Call& call) {
    const std::string label = kernels_.add(call);
    Statement statement{program_.cpu.isa->find_instruction(isa::Role::Call)};
    add({call.kernel.name,
         call.outputs,
         label,
         format("{}, from {}", join(call.outputs, " and ", tensor_symbol), string_literal(call.kernel.path)),
         {.body = {statement.set("target", Address{label})}, .body_loads = true},
         call.inputs,
         /*calls_kernel=*/true},
        0);
  }

  void finish() {
    program_.kernels = kernels_.text();
    program_.scratchpad_bytes = std::max(program_.scratchpad_bytes, kernels_.scratchpad_bytes());
  }

 private:
  // Tasks take their staging one after another, and start again from the bottom when they reach the top.
  void add(Task task, int64_t staging_bytes) {
    if (offset_ + staging_bytes > program_.cpu.configuration.scratchpad_bytes) offset_ = program_.homes.resident_bytes;
    task.staging = {offset_, offset_ + staging_bytes};
    offset_ += staging_bytes;
    program_.scratchpad_bytes = std::max(program_.scratchpad_bytes, offset_);
    program_.tasks.push_back(std::move(task));
  }

  Program& program_;
  Emitter emitter_;
  KernelWriter kernels_;
  // Half of what the resident activations leave goes to each, so that two tasks in a row have room together.
  Budget budget_{(program_.cpu.configuration.scratchpad_bytes - program_.homes.resident_bytes) / 2};
  int64_t offset_ = program_.homes.resident_bytes;
  int layers_ = 0;
  int moves_ = 0;
};

// Moves each prologue ahead of earlier tasks that do not share its memory. The load engine works in order, so it stops
// at a task that streams its own tiles, which it would hold up.
void prefetch_constants(std::vector<Task>& tasks) {
  for (size_t index = 0; index < tasks.size(); ++index) {
    const Interval staging = tasks[index].staging;
    const auto can_pass = [&](const Task& earlier) {
      return !earlier.code.body_loads && (staging.min >= earlier.staging.max || staging.max <= earlier.staging.min);
    };
    size_t& at = tasks[index].prologue_at;
    for (at = index; at > 0 && index - at < kMaxPrefetchTasks && can_pass(tasks[at - 1]);) --at;
  }
}

Program compile(const ir::Graph& graph, const isa::Cpu& cpu) {
  if (!cpu.isa->has_costs)
    fail("models cannot be compiled for {}; only npu-as, npu-ld and npu-objdump support it", cpu.configuration.name);
  Program program{cpu, graph};
  gather_large_tables(program.graph, cpu.configuration.scratchpad_bytes / kTablesDivisor);
  // No pass may run after this, since the placeholders for calls compute nothing.
  const std::map<ir::TensorId, Call> calls = replace_specifications(program.graph);
  order_state_updates(program.graph, cpu.configuration.scratchpad_bytes / kSmallStateDivisor);

  // Layers come before homes, because they add tensors.
  std::vector<std::variant<Layer, ir::Operator, Call>> work;
  std::vector<size_t> kernel_steps;
  for (size_t step = 0; step < program.graph.operators.size(); ++step) {
    const ir::Operator& op = program.graph.operators[step];
    if (const auto call = calls.find(op.output); call != calls.end()) {
      kernel_steps.push_back(step);
      if (op.output == call->second.outputs.front()) work.emplace_back(call->second);
    } else {
      op.only_copies() ? work.emplace_back(op) : work.emplace_back(make_layer(cpu, program.graph, op));
    }
  }
  program.homes = choose_homes(program.graph, cpu.configuration, kernel_steps);
  TaskMaker maker(program);
  for (const auto& each : work) std::visit([&](const auto& kind) { maker.add(kind); }, each);
  maker.finish();
  prefetch_constants(program.tasks);
  return program;
}

Bytes assemble_listing(const Program& program, const Listing& listing, bool debug_lines) {
  assemble::Options options{.cpu = program.cpu, .debug_lines = debug_lines};
  for (ir::TensorId id = 0; id < std::ssize(program.graph.tensors); ++id) {
    if (program.graph[id].constant) options.memory_files[tensor_symbol(id)] = *program.graph[id].constant;
  }
  for (const ir::State& state : program.graph.states)
    options.memory_files[tensor_symbol(state.before)] = *state.initial;
  Diagnostics diagnostics;
  return object::write_elf(assemble::assemble({std::string(kProgramName), listing.text}, options, diagnostics).object);
}

}  // namespace

Program compile_to_program(const ir::Graph& graph, const isa::Cpu& cpu) { return compile(graph, cpu); }

std::string compile_to_assembly(const ir::Graph& graph, const isa::Cpu& cpu) {
  return print_assembly(compile(graph, cpu), Constants::Inline).text;
}

Bytes compile_to_object(const ir::Graph& graph, const isa::Cpu& cpu) {
  const Program program = compile(graph, cpu);
  return assemble_listing(program, print_assembly(program, Constants::Included), !program.kernels.empty());
}

Bytes compile_to_executable(const ir::Graph& graph, const isa::Cpu& cpu) {
  return link::link_one(compile_to_object(graph, cpu), std::string(kProgramName));
}

std::vector<std::string> list_kernel_includes(const ir::Graph& graph, const isa::Cpu& cpu) {
  std::set<std::string> paths;
  for (const ir::KernelCall& kernel : graph.kernels) paths.insert(kernel.path);
  std::set<std::string> files;
  for (const std::string& path : paths) {
    for (const std::string& file : read_routine(path, cpu).includes) files.insert(file);
  }
  return {files.begin(), files.end()};
}

MappedExecutable compile_to_mapped_executable(const ir::Graph& graph, const isa::Cpu& cpu) {
  const Program program = compile(graph, cpu);
  Listing listing = print_assembly(program, Constants::Included);
  std::erase_if(listing.operators, [&](const OperatorLines& op) { return op.output >= std::ssize(graph.tensors); });
  return {link::link_one(assemble_listing(program, listing, true), std::string(kProgramName)), listing.operators};
}

}  // namespace npu::backend
