#include "codegen/npu/shared_code.h"

#include <algorithm>

#include "codegen/npu/loops.h"
#include "isa/lib/roles.h"

namespace npu::backend {
namespace {

// Makes each address in a tensor that the compiler places count from a register, and returns those tensors. Half of the
// registers are left for loops.
std::vector<ir::TensorId> take_arguments(const Program& program, LayerCode& code) {
  const std::vector<Address*> addresses = addresses_in(code.body);
  std::vector<ir::TensorId> arguments;
  for (const ir::TensorId id : code.tensors) {
    const bool is_placed = program.homes.of[id].kind != Home::Kind::Own;
    if (!is_placed || std::ranges::count(arguments, id) > 0) continue;
    if (2 * arguments.size() + 2 >= program.cpu.isa->registers.size()) break;
    arguments.push_back(id);
    const std::string symbol = program.homes.placed_symbol(id);
    for (Address* address : addresses) {
      if (address->symbol != symbol) continue;
      address->symbol = program.homes.buffer_symbol(id);
      address->base = arguments.size();
    }
  }
  return arguments;
}

Code without_slot_names(LayerCode code) {
  for (Address* address : addresses_in(code.body)) {
    const auto slot = std::ranges::find(code.slots, address->symbol, &Slot::symbol);
    if (slot != code.slots.end()) address->symbol = std::to_string(slot->offset);
  }
  return std::move(code.body);
}

Statement pass_argument(const Program& program, size_t index, ir::TensorId tensor) {
  const Address offset = {format("{} - {}", program.homes.placed_symbol(tensor), program.homes.buffer_symbol(tensor))};
  return {
      find_arithmetic(*program.cpu.isa, isa::Role::Add), {{0, static_cast<int64_t>(index) + 1}, {1, 0}}, {{2, offset}}};
}

}  // namespace

std::optional<size_t> SharedCode::add(const Program& program, const Task& task, int64_t staging_bytes) {
  LayerCode code = task.code;
  const Caller caller = {program.tasks.size(), take_arguments(program, code)};
  Code pattern = without_slot_names(std::move(code));
  for (Family& family : families_) {
    if (family.staging_bytes != staging_bytes || family.pattern != pattern ||
        family.callers.front().arguments.size() != caller.arguments.size())
      continue;
    family.callers.push_back(caller);
    return family.callers.front().task;
  }
  families_.push_back({std::move(pattern), staging_bytes, {caller}});
  return std::nullopt;
}

void SharedCode::finish(Program& program) const {
  const isa::Isa& isa = *program.cpu.isa;
  for (const Family& family : families_) {
    Task& first = program.tasks[family.callers.front().task];
    if (family.callers.size() == 1) {
      first.code.body = assign_registers(isa, std::move(first.code.body));
      continue;
    }
    const std::vector<ir::TensorId> arguments = take_arguments(program, first.code);
    Code body = assign_registers(isa, std::move(first.code.body), arguments.size());
    SharedRoutine routine = {format("shared{}", program.routines.size()),
                             format("{} and {} like it", first.parts.front().name, family.callers.size() - 1)};
    for (const Caller& caller : family.callers) program.tasks[caller.task].code.body.clear();
    for (size_t i = 0; i < arguments.size(); ++i) {
      // What all would pass, the routine sets for itself.
      if (std::ranges::all_of(family.callers, [&](const Caller& c) { return c.arguments[i] == arguments[i]; })) {
        routine.code.push_back(pass_argument(program, i, arguments[i]));
        continue;
      }
      for (const Caller& caller : family.callers)
        program.tasks[caller.task].code.body.push_back(pass_argument(program, i, caller.arguments[i]));
    }
    for (const Caller& caller : family.callers)
      program.tasks[caller.task].code.body.push_back(call(isa, routine.label));
    extend(routine.code, std::move(body));
    routine.code.push_back({isa.find_instruction(isa::Role::Return)});
    program.routines.push_back(std::move(routine));
  }
}

}  // namespace npu::backend
