#include "asm/link/evaluator.h"

#include <bit>

namespace npu::link {
namespace {

using script::Operation;
using enum script::Operation;

// Arithmetic has 64 bits and wraps. Only division takes its operands as signed.
uint64_t compute(Operation operation, uint64_t a, uint64_t b) {
  const bool by_minus_one = b == UINT64_MAX;
  // clang-format off
  switch (operation) {
    case Multiply:       return a * b;
    case Divide:         return by_minus_one ? -a : static_cast<int64_t>(a) / static_cast<int64_t>(b);
    case Remainder:      return by_minus_one ? 0 : static_cast<int64_t>(a) % static_cast<int64_t>(b);
    case Add:            return a + b;
    case Subtract:       return a - b;
    case ShiftLeft:      return b < 64 ? a << b : 0;
    case ShiftRight:     return b < 64 ? a >> b : 0;
    case And:            return a & b;
    case Xor:            return a ^ b;
    case Or:             return a | b;
    case Align:          return align_up(a, b);
    case Max:            return std::max(a, b);
    case Min:            return std::min(a, b);
    case Less:           return a < b;
    case LessOrEqual:    return a <= b;
    case Greater:        return a > b;
    case GreaterOrEqual: return a >= b;
    case Equal:          return a == b;
    case NotEqual:       return a != b;
    case Both:           return a != 0 && b != 0;
    case Either:         return a != 0 || b != 0;
    default:             unreachable();
  }
  // clang-format on
}

// An address that is moved or rounded stays in its address space. A distance between two is in none.
const OutputSection* derived_section(Operation operation, const Value& left, const Value& right) {
  if (operation == Max || operation == Min) return left.section != nullptr ? left.section : right.section;
  if (operation == Add && left.section == nullptr) return right.section;
  const bool moves = operation == Add || operation == Subtract || operation == And || operation == Align;
  return moves && right.section == nullptr ? left.section : nullptr;
}

Value with_offset(Value value, uint64_t offset) {
  value.number += offset - value.offset();
  return value;
}

}  // namespace

void Evaluator::begin_pass() {
  ++pass;
  has_read_ahead = false;
  dot = 0;
  current = previous = nullptr;
  errors_.clear();
}

void Evaluator::error(std::string_view text, std::string message) { errors_.emplace_back(text, std::move(message)); }

std::optional<Value> Evaluator::evaluate(const script::Expression& expression) {
  std::vector<Value> stack;
  const auto pop = [&] {
    const Value top = stack.back();
    stack.pop_back();
    return top;
  };
  for (size_t next = 0; next < expression.size();) {
    const script::Step& step = expression[next++];
    if (step.operation >= JumpIfZero) {
      if (step.operation == Jump || pop().offset() == 0) next = step.number;
      continue;
    }
    const int operands = operand_count(step.operation);
    const Value last = operands > 0 ? pop() : Value{};
    const std::optional<Value> value = operands == 0   ? look_up(step)
                                       : operands == 1 ? apply(step.operation, last)
                                                       : apply(step, pop(), last);
    if (!value) return std::nullopt;
    stack.push_back(step.is_literal ? literal(value->number) : *value);
  }
  return stack.empty() ? std::nullopt : std::optional(stack.back());
}

std::optional<uint64_t> Evaluator::evaluate_number(const script::Expression& expression) {
  const std::optional<Value> value = evaluate(expression);
  return value ? std::optional(value->number) : std::nullopt;
}

Value Evaluator::address(uint64_t number) const {
  return current == nullptr ? Value{Value::Absolute, number, previous} : Value{Value::Relative, number, current};
}

std::optional<Value> Evaluator::look_up(const script::Step& step) {
  if (step.operation == Number) return literal(step.number);
  if (step.operation == Operation::Symbol) return step.text == script::kDot ? address(dot) : look_up_symbol(step.text);
  if (step.operation == OriginOf || step.operation == LengthOf) return look_up_region(step);
  if (step.operation != Defined) return look_up_section(step);

  const link::Symbol* symbol = link_.symbols.find(step.text);
  const auto found = assigned.find(symbol);
  const bool is_assigned = found != assigned.end() && found->second.pass == pass;
  return Value{Value::Number, is_assigned || (symbol != nullptr && symbol->is_in_object())};
}

// What the script has assigned in this pass comes first, then an object's definition, then what it is going to assign.
std::optional<Value> Evaluator::look_up_symbol(std::string_view name) {
  const link::Symbol& symbol = link_.symbols.intern(name);
  const auto found = assigned.find(&symbol);
  const bool is_current = found != assigned.end() && found->second.pass == pass;
  std::optional<Value> value;
  if (symbol.is_in_object() && !is_current) {
    const Target target = symbol.file->locate(symbol.file->elf.symbol(symbol.index));
    has_read_ahead |= target.section != nullptr && target.section->pass != pass;
    const Value::Kind kind = target.section == nullptr ? Value::Absolute : Value::Relative;
    if (target.kind == Target::Placed) value = Value{kind, target.address, target.section};
  } else {
    has_read_ahead |= symbol.is_assigned && !is_current;
    if (found != assigned.end()) value = found->second.value;
  }

  if (!value) {
    error(name, symbol.is_in_object() ? format("'{}' is in a discarded section", name)
                : symbol.is_assigned  ? format("'{}' has no value here: it depends on itself, or on an error", name)
                                      : format("undefined symbol '{}'", name));
  } else if (value->kind == Value::Absolute && current != nullptr) {
    value->kind = Value::Number;
  }
  return value;
}

std::optional<Value> Evaluator::look_up_section(const script::Step& step) {
  const auto found = link_.sections_by_name.find(step.text);
  if (found == link_.sections_by_name.end()) {
    error(step.text, format("there is no output section '{}'", step.text));
    return std::nullopt;
  }
  const OutputSection& section = *found->second;
  has_read_ahead |= section.pass != pass;
  if (step.operation == AddressOf) return Value{Value::Relative, section.address, &section};
  if (step.operation == LoadAddressOf) return Value{Value::Absolute, section.load_address};
  return Value{Value::Number, step.operation == SizeOf ? section.size : section.alignment};
}

std::optional<Value> Evaluator::look_up_region(const script::Step& step) {
  const auto found = link_.regions_by_name.find(step.text);
  if (found == link_.regions_by_name.end()) {
    error(step.text, format("there is no region '{}'", step.text));
    return std::nullopt;
  }
  const Memory& region = *found->second;
  has_read_ahead |= region.pass != pass;
  if (step.operation == LengthOf) return Value{Value::Number, region.length};
  return current == nullptr ? Value{Value::Absolute, region.origin} : address(region.origin);
}

Value Evaluator::apply(Operation operation, Value operand) const {
  if (operation == Absolute) return {Value::Absolute, operand.number, operand.section};
  if (operation == AlignDot) return address(align_up(dot, operand.number));
  const uint64_t offset = operand.offset();
  if (operation == Negate) return with_offset(operand, -offset);
  if (operation == Complement) return with_offset(operand, ~offset);
  if (operation == Not) return with_offset(operand, offset == 0);
  return {Value::Number, offset <= 1 ? 0 : static_cast<uint64_t>(std::bit_width(offset - 1))};
}

std::optional<Value> Evaluator::apply(const script::Step& step, Value left, Value right) {
  const Operation operation = step.operation;
  const bool has_number = left.kind == Value::Number || right.kind == Value::Number;
  if (!has_number && (left.kind != right.kind || left.section != right.section))
    left.kind = right.kind = Value::Absolute;
  if ((operation == Divide || operation == Remainder) && right.offset() == 0) {
    error(step.text, "division by zero");
    return std::nullopt;
  }

  const uint64_t result = compute(operation, left.offset(), right.offset());
  if (operation >= Less) return Value{Value::Number, result};
  const bool keeps_kind = left.kind != right.kind || operation == Align || operation == Max || operation == Min;
  Value value = !keeps_kind ? literal(0) : left.kind == Value::Number ? right : left;
  if (value.kind != Value::Relative) value.section = derived_section(operation, left, right);
  return with_offset(value, result);
}

}  // namespace npu::link
