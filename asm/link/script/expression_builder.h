// Takes an expression's tokens in the order written, and puts them in the order in which they are computed.
#pragma once

#include <string_view>
#include <vector>

#include "asm/link/script/script.h"

namespace npu::link::script {

class ExpressionBuilder {
 public:
  explicit ExpressionBuilder(const Script& script) : script_(script) {}

  // Around each whole expression: in brackets, as an argument, or as an arm of `?:`.
  void open(std::string_view at);
  void close(std::string_view at);

  void number(std::string_view digits);
  void symbol(std::string_view name);
  void unary(std::string_view spelling);
  void binary(std::string_view spelling);

  void question(std::string_view at);
  void colon(std::string_view at);
  void end_choice(std::string_view at);

  // A query, such as SIZEOF, takes a name; any other function takes expressions.
  static bool is_query(std::string_view function);
  void begin_call(std::string_view function);
  void query_argument(std::string_view name);
  void next_argument(std::string_view at);
  void end_call(std::string_view at);

  Expression take();

  // For `name += value` and its kin, given "+".
  Expression take_applied_to(std::string_view name, std::string_view spelling);

 private:
  struct Waiting {
    Step step;
    int precedence;
  };

  struct Call {
    std::string_view function;
    int arguments = 1;
  };

  void emit(Step step);
  bool join_values(int count, bool keeps_literals);
  void release(int precedence);
  void land_jump();

  const Script& script_;
  Expression steps_;
  std::vector<bool> is_literal_;  // For each value that the steps so far leave.
  std::vector<Waiting> waiting_;
  std::vector<size_t> open_;  // For each open expression, how many operators were waiting outside it.
  std::vector<size_t> jumps_;
  std::vector<Call> calls_;
};

}  // namespace npu::link::script
