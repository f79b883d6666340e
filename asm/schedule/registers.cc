#include "asm/schedule/registers.h"

#include <algorithm>

#include <llvm/ADT/DenseSet.h>

#include "asm/schedule/structure.h"
#include "isa/lib/roles.h"

namespace npu::schedule {
namespace {

using isa::OperandKind;
using isa::RegisterId;
using isa::Role;

// The operands of the arithmetic roles.
constexpr int kLeft = 1;
constexpr int kRight = 2;
constexpr int kRingSize = 3;

// Products with a step of 32 bits still fit in 64.
constexpr int64_t kMaxRepeats = int64_t{1} << 30;

const Argument* find_argument(const Statement& statement, int operand) {
  const auto found = std::ranges::find(statement.arguments, operand, &Argument::operand);
  return found != statement.arguments.end() ? &*found : nullptr;
}

std::optional<RegisterId> register_in(const Statement& statement, int operand) {
  const Argument* argument = find_argument(statement, operand);
  const OperandKind kind = statement.info->operands[operand].kind;
  if (argument != nullptr && kind == OperandKind::ReadRegister) return argument->value;
  if (argument != nullptr && kind == OperandKind::Indexed) return argument->base;
  return std::nullopt;
}

template <typename Visit>
void for_each_statement(std::span<const Statement> code, Registers::Routines routines, const Visit& visit) {
  for (const Statement& statement : code) {
    std::ranges::for_each(role_of(statement) == Role::Call ? routines(statement) : std::span(&statement, 1), visit);
  }
}

}  // namespace

// What one trip through a loop does to a register.
struct Registers::Motion {
  enum class Kind { Unseen, Stride, Ring, Erratic };

  bool is_written = false;
  Kind kind = Kind::Unseen;
  int64_t modulus = kWordValues;
  std::optional<int64_t> step = 0;

  void advance(Kind how, int64_t new_modulus, std::optional<int64_t> by, std::optional<int64_t> repeats) {
    kind = kind == Kind::Unseen || (kind == how && modulus == new_modulus) ? how : Kind::Erratic;
    modulus = new_modulus;
    step = step && by && repeats ? std::optional(nearest_to_zero(*step + *by * *repeats, modulus)) : std::nullopt;
  }
};

Registers::Registers(const isa::Isa& isa) : isa_(isa), values_(isa.registers.size()) { forget_all(); }

Value Registers::read(const Statement& statement, int operand) {
  const Argument* argument = find_argument(statement, operand);
  if (argument == nullptr) return unknown();
  const OperandKind kind = statement.info->operands[operand].kind;
  if (kind == OperandKind::ReadRegister) return values_[argument->value];
  Value given = value_of(argument->value);
  given.symbol = argument->symbol;
  return kind == OperandKind::Indexed ? add(given, values_[argument->base]) : given;
}

void Registers::execute(const Statement& statement) {
  for_each_written_register(statement, [&](RegisterId target) {
    std::optional<Value> result = compute(statement);
    write(target, result ? std::move(*result) : unknown());
  });
}

std::optional<Value> Registers::compute(const Statement& statement) {
  const Role role = statement.info->role;
  if (role == Role::None) return std::nullopt;
  const Value left = read(statement, kLeft);
  const Value right = read(statement, kRight);
  const std::optional<uint32_t> number = right.number();
  switch (role) {
    case Role::Add:
      return add(left, right);
    case Role::Subtract:
      return add_multiple(left, -1, right);
    case Role::Multiply:
      if (left.number()) return add_multiple(Value{}, *left.number(), right);
      return number ? add_multiple(Value{}, *number, left) : std::nullopt;
    case Role::ShiftLeft:
      return number ? add_multiple(Value{}, int64_t{1} << (*number % 32), left) : std::nullopt;
    case Role::RingAdd: {
      const std::optional<uint32_t> size = read(statement, kRingSize).number();
      return number && size ? std::optional(step_ring(left, *number, *size)) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

// A sum that is too involved to follow is still an offset from its symbol.
Value Registers::add(const Value& a, const Value& b) {
  if (std::optional<Value> sum = add_multiple(a, 1, b)) return std::move(*sum);
  Value sum = unknown();
  if (a.symbol == object::kNoSymbol) sum.symbol = b.symbol;
  if (b.symbol == object::kNoSymbol) sum.symbol = a.symbol;
  return sum;
}

Value Registers::step_ring(const Value& value, int64_t step, int64_t size) {
  if (const auto number = value.number()) return value_of((*number + step) % size);
  if (const auto phase = phase_in_ring(value, size)) return turn_ring(*phase, step, Sum{1}, size);
  return turn_ring({}, 1, sum_of(new_variable()), size);
}

OpenLoop Registers::enter(std::span<const Statement> loop, Routines routines) {
  const uint32_t trips = read(loop.front(), isa::kLoopCountOperand).number().value_or(0);
  const std::vector<Motion> motions = find_motions(loop.subspan(1, loop.size() - 2), routines);
  OpenLoop open{new_variable(trips > 0 ? trips - 1 : Variable::kUnknown)};
  for (size_t id = 0; id < values_.size(); ++id) {
    if (!motions[id].is_written) continue;
    values_[id] = value_at_head(values_[id], motions[id], open.index);
    open.changing.emplace_back(id, values_[id]);
  }
  return open;
}

// Where the number of trips is not known, the index goes on to stand for it.
void Registers::leave(const OpenLoop& loop) {
  for (const auto& [id, at_head] : loop.changing) {
    if (loop.index.is_bounded()) {
      fix(values_[id], loop.index, loop.index.max);
    } else {
      values_[id] = at_head;
    }
  }
}

std::vector<Registers::Motion> Registers::find_motions(std::span<const Statement> body, Routines routines) {
  std::vector<Motion> motions(values_.size());
  for_each_statement(body, routines, [&](const Statement& statement) {
    for_each_written_register(statement, [&](RegisterId id) { motions[id].is_written = !isa_.registers[id].is_zero; });
  });
  // How often each open inner loop's body runs in one trip.
  llvm::SmallVector<std::optional<int64_t>> repeats = {1};
  llvm::SmallDenseSet<object::SymbolId> labels_ahead;  // While a branch is yet to land, a statement may be skipped.
  for_each_statement(body, routines, [&](const Statement& statement) {
    const Role role = role_of(statement);
    if (statement.info == nullptr) labels_ahead.erase(statement.label);
    if (role == Role::Branch || role == Role::Jump) labels_ahead.insert(target_of(statement));
    if (role == Role::Loop) {
      const std::optional<int64_t> trips = fixed_number(statement, isa::kLoopCountOperand, motions);
      const int64_t total = trips && repeats.back() ? *trips * *repeats.back() : kMaxRepeats;
      repeats.push_back(total < kMaxRepeats ? std::optional(total) : std::nullopt);
    }
    if (role == Role::EndLoop) repeats.pop_back();
    for_each_written_register(statement, [&](RegisterId id) {
      note_move(statement, id, labels_ahead.empty() ? repeats.back() : std::nullopt, motions);
    });
  });
  return motions;
}

void Registers::note_move(const Statement& statement, RegisterId target, std::optional<int64_t> repeats,
                          std::vector<Motion>& motions) {
  Motion& motion = motions[target];
  const Role role = statement.info->role;
  const auto holds_target = [&](int operand) { return register_in(statement, operand) == target; };
  const auto number = [&](int operand) { return fixed_number(statement, operand, motions); };
  if (role == Role::Add && holds_target(kLeft) != holds_target(kRight)) {
    motion.advance(Motion::Kind::Stride, kWordValues, number(holds_target(kLeft) ? kRight : kLeft), repeats);
  } else if (role == Role::Subtract && holds_target(kLeft) && number(kRight)) {
    motion.advance(Motion::Kind::Stride, kWordValues, -*number(kRight), repeats);
  } else if (role == Role::RingAdd && holds_target(kLeft) && number(kRingSize)) {
    motion.advance(Motion::Kind::Ring, *number(kRingSize), number(kRight), repeats);
  } else {
    motion.kind = Motion::Kind::Erratic;
  }
}

// The operand's value, if it is a number that is the same on every trip.
std::optional<int64_t> Registers::fixed_number(const Statement& statement, int operand,
                                               std::span<const Motion> motions) {
  if (const auto id = register_in(statement, operand); id && motions[*id].is_written) return std::nullopt;
  return read(statement, operand).number();
}

Value Registers::value_at_head(const Value& before, const Motion& motion, Variable index) {
  const Variable steps = motion.step ? index : new_variable();
  const int64_t step = motion.step.value_or(1);
  if (motion.kind == Motion::Kind::Stride) return add(before, {.sum = add_multiple(Sum{}, step, sum_of(steps))});
  if (motion.kind == Motion::Kind::Ring) {
    const std::optional<Sum> phase = phase_in_ring(before, motion.modulus);
    if (phase) return turn_ring(*phase, step, sum_of(steps), motion.modulus);
  }
  return unknown();
}

void Registers::join_into(State& other) {
  for (size_t id = 0; id < values_.size(); ++id) {
    if (other[id] != values_[id]) other[id] = either(other[id], values_[id]);
  }
}

Value Registers::either(const Value& a, const Value& b) {
  const int64_t size = std::max(a.ring.size, b.ring.size);
  if (size != 0 && phase_in_ring(a, size) && phase_in_ring(b, size)) {
    return turn_ring({}, 1, sum_of(new_variable()), size);
  }
  if (a.symbol != b.symbol) return unknown();
  const Sum gap = add_multiple(b.sum, -1, a.sum);
  if (gap.terms.empty() && a.ring == b.ring) {
    return add(a, {.sum = add_multiple(Sum{}, gap.constant, sum_of(new_variable(1)))});
  }
  return add({.symbol = a.symbol}, unknown());
}

void Registers::forget_all() {
  forget_if([](RegisterId) { return true; });
}

void Registers::forget_if(llvm::function_ref<bool(RegisterId)> may_change) {
  for (size_t id = 0; id < values_.size(); ++id) {
    if (may_change(id)) write(id, unknown());
  }
}

void Registers::write(RegisterId id, Value value) {
  if (!isa_.registers[id].is_zero) values_[id] = std::move(value);
}

}  // namespace npu::schedule
