#include "codegen/npu/tasks.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "codegen/npu/kernel_writer.h"
#include "codegen/npu/loops.h"
#include "codegen/npu/moves.h"
#include "support/base/text.h"

namespace npu::backend {
namespace {

// With more of them waiting, the load engine's queue would be full and so stall the scalar unit.
constexpr int kMaxPrologues = 3;

// Code grows with the number of layers. With this many, one instruction less is worth a cycle more.
constexpr double kLayersPerCycle = 16;

// Compiles the work in order.
class TaskMaker {
 public:
  TaskMaker(Program& program, const Limits& limits, const Options& options, int64_t scratchpad_bytes, size_t layers,
            Run run)
      : program_(program),
        limits_(limits),
        scratchpad_bytes_(scratchpad_bytes),
        run_(run),
        kernels_(program.cpu, options.include_folders) {
    budget_.instruction_cycles = static_cast<double>(layers) / kLayersPerCycle;
  }

  void add(const Layer& layer) {
    const Tiling tiling = choose_tiling(layer, program_.homes, program_.cpu, limits_, budget_);
    budget_.prefetch_cycles = tiling.cycles;
    Task task;
    TileWalker walker = add_part(task, layer, tiling, 0);
    if (run_ == Run::Full) task.code.body = assign_registers(*program_.cpu.isa, walker.walk_all());
    add(std::move(task), tiling.staging_bytes());
  }

  void add(const StripedLayers& striped) {
    if (all_staging_bytes() < 0) throw OutOfRoom(striped.layers.front().name, program_.cpu.configuration);
    const std::vector<Tiling> tilings = choose_tilings(striped.layers);
    Task task;
    std::vector<TileWalker> walkers;
    int64_t staging_bytes = 0;
    for (size_t i = 0; i < tilings.size(); ++i) {
      walkers.push_back(add_part(task, striped.layers[i], tilings[i], staging_bytes));
      task.parts.back().stripes = striped.group.members[i];
      staging_bytes += tilings[i].staging_bytes();
    }
    const isa::Isa& isa = *program_.cpu.isa;
    if (run_ == Run::Full)
      task.code.body = assign_registers(isa, walk_stripes(isa, limits_, striped.group, walkers, chip_));
    budget_.prefetch_cycles = tilings.back().cycles;
    add(std::move(task), staging_bytes);
  }

  void add(const ir::Operator& op) {
    MoveCode move = emit_move(program_.cpu, limits_, program_.graph, program_.homes, op, format("move{}.", moves_),
                              budget_.staging_bytes);
    if (move.code.body.empty()) return;
    const Part part = {op.name(),
                       {op.output},
                       format("move {}", moves_++),
                       format("{}, as {}", tensor_symbol(op.output), to_string(op.shape))};
    add({{part}, std::move(move.code), std::move(move.sources)}, move.staging_bytes);
  }

  // A kernel's buffers lie over all others, so nothing may be loaded for a later task before it.
  void add(const Call& call) {
    const std::string label = kernels_.add(call);
    if (kernels_.scratchpad_bytes() > scratchpad_bytes_) throw OutOfRoom(call.kernel.name, program_.cpu.configuration);
    Statement statement{program_.cpu.isa->find_instruction(isa::Role::Call)};
    const Part part = {
        call.kernel.name, call.outputs, label,
        format("{}, from {}", join(call.outputs, " and ", tensor_symbol), string_literal(call.kernel.path))};
    add({{part},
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
  int64_t all_staging_bytes() const { return scratchpad_bytes_ - program_.homes.resident_bytes; }

  // The layers share the staging by their needs, and take more than one task's half only if they must. Constants that
  // load once for all stripes count as free.
  std::vector<Tiling> choose_tilings(const std::vector<Layer>& layers) const {
    std::vector<int64_t> needs(layers.size());
    std::ranges::transform(layers, needs.begin(),
                           [&](const Layer& l) { return ample_staging_bytes(l, program_.homes); });
    const int64_t all_needs = std::accumulate(needs.begin(), needs.end(), int64_t{0});
    const int64_t bytes = std::min(std::max(all_needs, budget_.staging_bytes), all_staging_bytes());
    std::vector<Tiling> tilings;
    for (size_t i = 0; i < layers.size(); ++i) {
      const Budget share = {bytes * needs[i] / all_needs, std::numeric_limits<double>::infinity(),
                            budget_.instruction_cycles};
      tilings.push_back(choose_tiling(layers[i], program_.homes, program_.cpu, limits_, share));
    }
    return tilings;
  }

  // Adds all of the layer to `task` but its body, which the result makes.
  TileWalker add_part(Task& task, const Layer& layer, const Tiling& tiling, int64_t offset) {
    TileWalker walker(program_.cpu, layer, tiling, format("layer{}.", layers_), chip_);
    LayerCode code = walker.set_up(offset);
    task.code.slots.insert(task.code.slots.end(), code.slots.begin(), code.slots.end());
    extend(task.code.prologue, of_part(task.parts.size(), std::move(code.prologue)));
    task.code.body_loads |= code.body_loads;
    for (const Operand& operand : layer.operands) task.tensors.push_back(operand.view.tensor);

    const ir::TensorId output = layer.operands.back().view.tensor;
    task.parts.push_back({layer.name,
                          {output},
                          format("layer {}", layers_++),
                          format("{}, as {} in tiles of {}", tensor_symbol(output), to_string(layer.results()),
                                 to_string(Shape(tiling.tile.begin(), tiling.tile.end() - kReducedAxes)))});
    return walker;
  }

  // The first task to read a cached tensor loads it.
  void fill_cache(Task& task) {
    for (const ir::TensorId id : task.tensors) {
      if (!program_.homes.is_cached(id) || !cached_.insert(id).second) continue;
      const Shape bytes = {program_.graph[id].type.bytes()};
      task.code.prologue.push_back(transfer(*program_.cpu.isa, Direction::Load,
                                            dense_region({cache_symbol(id)}, ElementType::U8, bytes),
                                            dense_region({tensor_symbol(id)}, ElementType::U8, bytes)));
    }
  }

  // Tasks take their staging one after another, and start again from the bottom when they reach the top.
  void add(Task task, int64_t staging_bytes) {
    fill_cache(task);
    if (offset_ + staging_bytes > scratchpad_bytes_) offset_ = program_.homes.resident_bytes;
    task.staging = {offset_, offset_ + staging_bytes};
    offset_ += staging_bytes;
    program_.scratchpad_bytes = std::max(program_.scratchpad_bytes, offset_);
    program_.tasks.push_back(std::move(task));
  }

  Program& program_;
  const Limits& limits_;
  int64_t scratchpad_bytes_;
  Run run_;
  KernelWriter kernels_;
  ChipState chip_;
  std::set<ir::TensorId> cached_;
  Budget budget_{all_staging_bytes() / 2};  // So that two tasks in a row have room together.
  int64_t offset_ = program_.homes.resident_bytes;
  int layers_ = 0;
  int moves_ = 0;
};

// Moves each prologue ahead of earlier tasks that do not share its memory, but not of their prologues. The load engine
// works in order, so it stops at a task that streams its own tiles, which it would hold up.
void prefetch_constants(std::vector<Task>& tasks) {
  size_t earliest = 0;
  for (size_t index = 0; index < tasks.size(); ++index) {
    const Interval staging = tasks[index].staging;
    const auto can_pass = [&](const Task& earlier) {
      return !earlier.code.body_loads && (staging.min >= earlier.staging.max || staging.max <= earlier.staging.min);
    };
    size_t& at = tasks[index].prologue_at;
    int waiting = 1;
    for (at = index; at > earliest && can_pass(tasks[at - 1]); --at) {
      if (!tasks[at - 1].code.prologue.empty() && ++waiting > kMaxPrologues) break;
    }
    if (!tasks[index].code.prologue.empty()) earliest = at;
  }
}

}  // namespace

void make_tasks(Program& program, const Limits& limits, const Options& options, std::span<const Work> work,
                int64_t scratchpad_bytes, Run run) {
  const auto is_layer = [](const Work& each) { return std::holds_alternative<Layer>(each); };
  TaskMaker maker(program, limits, options, scratchpad_bytes, std::ranges::count_if(work, is_layer), run);
  for (const Work& each : work) std::visit([&](const auto& kind) { maker.add(kind); }, each);
  maker.finish();
  prefetch_constants(program.tasks);
}

}  // namespace npu::backend
