// Numbers, names and lists: what they mean, and how they are spelled so that they read back to the same bits.
#pragma once

#include <span>

#include "codegen/ir/graph.h"
#include "codegen/text/syntax.h"

namespace npu::nir {

// A number that has no type until it meets one.
struct Number {
  std::string_view text;
  std::optional<int64_t> integer;  // Nothing if it is written as a float, or is too large.
  ir::Value real = 0;

  Number negated() const;
  ir::Value as(ElementType type) const;  // It must fit.
  ElementType natural_type() const;      // i32 or f32.
};

bool is_number(const Syntax& syntax);
Number read_number(const Syntax& syntax);
std::string spell(ir::Value value, ir::Lane lane);

// A word or a string.
std::string read_name(const Syntax& syntax);
std::string spell_name(std::string_view name);

// The language's own words are the same in either case.
std::string lower_case(std::string_view word);

// Which of `choices` the word is.
size_t read_choice(const Syntax& syntax, std::span<const std::string_view> choices);
ElementType read_element_type(std::string_view word);

// These fit in 32 bits. One integer alone counts as a list.
int64_t read_integer(const Syntax& syntax);
std::vector<int64_t> read_integers(const Syntax& syntax);
Shape read_shape(const Syntax& syntax);

inline constexpr std::string_view kReducers[] = {"sum", "minimum", "maximum"};

}  // namespace npu::nir
