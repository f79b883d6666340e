#include "asm/link/script/expression_builder.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/StringRef.h>

#include "support/base/text.h"

namespace npu::link::script {
namespace {

using enum Operation;

constexpr size_t kMaxNesting = 100;

struct Operator {
  std::string_view spelling;
  Operation operation;
  int precedence;
};

constexpr Operator kUnary[] = {{"-", Negate, 11}, {"~", Complement, 11}, {"!", Not, 11}};
constexpr Operator kBinary[] = {{"*", Multiply, 10},
                                {"/", Divide, 10},
                                {"%", Remainder, 10},
                                {"+", Add, 9},
                                {"-", Subtract, 9},
                                {"<<", ShiftLeft, 8},
                                {">>", ShiftRight, 8},
                                {"<", Less, 7},
                                {"<=", LessOrEqual, 7},
                                {">", Greater, 7},
                                {">=", GreaterOrEqual, 7},
                                {"==", Equal, 6},
                                {"!=", NotEqual, 6},
                                {"&", And, 5},
                                {"^", Xor, 4},
                                {"|", Or, 3},
                                {"&&", Both, 2},
                                {"||", Either, 1}};

struct Function {
  std::string_view name;
  Operation operation;
  int arguments;  // None for a query.
};

constexpr Function kFunctions[] = {
    {"ABSOLUTE", Absolute, 1},    {"ADDR", AddressOf, 0},  {"ALIGN", AlignDot, 1},  {"ALIGN", Align, 2},
    {"ALIGNOF", AlignmentOf, 0},  {"DEFINED", Defined, 0}, {"LENGTH", LengthOf, 0}, {"LOADADDR", LoadAddressOf, 0},
    {"LOG2CEIL", Log2Ceiling, 1}, {"MAX", Max, 2},         {"MIN", Min, 2},         {"ORIGIN", OriginOf, 0},
    {"SIZEOF", SizeOf, 0}};

const Operator& find_operator(std::span<const Operator> table, std::string_view spelling) {
  return *std::ranges::find(table, spelling, &Operator::spelling);
}

const Function* find_function(std::string_view name, int arguments) {
  const Function* found = std::ranges::find_if(
      kFunctions, [&](const Function& function) { return function.name == name && function.arguments == arguments; });
  return found == std::end(kFunctions) ? nullptr : found;
}

}  // namespace

void ExpressionBuilder::open(std::string_view at) {
  if (open_.size() == kMaxNesting) script_.fail_at(at, "expressions may nest at most {} deep", kMaxNesting);
  open_.push_back(waiting_.size());
}

void ExpressionBuilder::close(std::string_view /*at*/) {
  release(0);
  open_.pop_back();
}

void ExpressionBuilder::number(std::string_view digits) {
  llvm::StringRef rest = digits;
  const int shift = rest.consume_back_insensitive("k") ? 10 : rest.consume_back_insensitive("m") ? 20 : 0;
  uint64_t value = 0;
  if (rest.getAsInteger(0, value) || value > UINT64_MAX >> shift) {
    script_.fail_at(digits, "'{}' is not a number of up to 64 bits, such as 4096, 0x1000 or 4K", digits);
  }
  emit({Number, digits, value << shift});
}

void ExpressionBuilder::symbol(std::string_view name) { emit({Symbol, name}); }

void ExpressionBuilder::unary(std::string_view spelling) {
  const Operator& prefix = find_operator(kUnary, spelling);
  waiting_.push_back({{prefix.operation, spelling}, prefix.precedence});
}

void ExpressionBuilder::binary(std::string_view spelling) {
  const Operator& infix = find_operator(kBinary, spelling);
  release(infix.precedence);
  waiting_.push_back({{infix.operation, spelling}, infix.precedence});
}

void ExpressionBuilder::emit(Step step) {
  const int operands = operand_count(step.operation);
  const bool gives_address = step.operation == Absolute || step.operation == AlignDot || step.operation == Align;
  step.is_literal = join_values(operands, operands == 0 ? step.operation == Number : !gives_address);
  steps_.push_back(step);
}

// Puts one value in the place of the last `count`, and gives whether it is a literal.
bool ExpressionBuilder::join_values(int count, bool keeps_literals) {
  bool is_literal = keeps_literals;
  for (; count > 0; --count, is_literal_.pop_back()) is_literal &= is_literal_.back();
  is_literal_.push_back(is_literal);
  return is_literal;
}

// Emits the waiting operators that bind at least as tightly as `precedence`.
void ExpressionBuilder::release(int precedence) {
  for (; waiting_.size() > open_.back() && waiting_.back().precedence >= precedence; waiting_.pop_back()) {
    emit(waiting_.back().step);
  }
}

void ExpressionBuilder::question(std::string_view at) {
  release(0);
  jumps_.push_back(steps_.size());
  steps_.push_back({JumpIfZero, at});
}

void ExpressionBuilder::colon(std::string_view at) {
  steps_.push_back({Jump, at});
  land_jump();
  jumps_.push_back(steps_.size() - 1);
}

void ExpressionBuilder::end_choice(std::string_view /*at*/) {
  land_jump();
  join_values(3, /*keeps_literals=*/true);
}

void ExpressionBuilder::land_jump() {
  steps_[jumps_.back()].number = steps_.size();
  jumps_.pop_back();
}

bool ExpressionBuilder::is_query(std::string_view function) { return find_function(function, 0) != nullptr; }

void ExpressionBuilder::begin_call(std::string_view function) {
  std::vector<std::string_view> names;
  for (const Function& known : kFunctions) names.push_back(known.name);
  if (std::ranges::find(names, function) == names.end()) {
    script_.fail_at(function, "there is no function '{}'{}", function, did_you_mean(function, names));
  }
  calls_.push_back({function});
}

void ExpressionBuilder::query_argument(std::string_view name) {
  emit({find_function(calls_.back().function, 0)->operation, name});
}

void ExpressionBuilder::next_argument(std::string_view /*at*/) { ++calls_.back().arguments; }

void ExpressionBuilder::end_call(std::string_view /*at*/) {
  const Call call = calls_.back();
  calls_.pop_back();
  if (is_query(call.function)) return;
  const Function* function = find_function(call.function, call.arguments);
  if (function == nullptr) {
    script_.fail_at(call.function, "{} does not take {} argument{}", call.function, call.arguments,
                    call.arguments == 1 ? "" : "s");
  }
  emit({function->operation, call.function});
}

Expression ExpressionBuilder::take() {
  is_literal_.clear();
  return std::exchange(steps_, {});
}

Expression ExpressionBuilder::take_applied_to(std::string_view name, std::string_view spelling) {
  for (Step& step : steps_) {
    if (step.operation == Jump || step.operation == JumpIfZero) ++step.number;
  }
  steps_.insert(steps_.begin(), {Symbol, name});
  steps_.push_back({find_operator(kBinary, spelling).operation, spelling});
  return take();
}

}  // namespace npu::link::script
