// Matches a call's arguments with its parameters, by name or else in order.
#pragma once

#include "codegen/text/syntax.h"

namespace npu::nir {

// Parameters are asked for in their order.
class Arguments {
 public:
  explicit Arguments(const Syntax& call) : call_(call), is_taken_(call.items.size()) {}

  const Syntax& required(std::string_view parameter);
  const Syntax* optional(std::string_view parameter);
  const Syntax* named(std::string_view parameter);  // An optional one that cannot be given in order.
  std::vector<const Syntax*> unnamed();             // All that are left.

  int64_t integer(std::string_view parameter, int64_t otherwise);
  bool flag(std::string_view parameter);

  // Fails if an argument was not asked for.
  void finish() const;

 private:
  const Syntax* take(std::string_view label);

  const Syntax& call_;
  std::vector<bool> is_taken_;
  std::vector<std::string_view> parameters_;
};

}  // namespace npu::nir
