// Tells Make and Ninja which files an output was made from.
#pragma once

#include <span>
#include <string>

namespace npu {

// A name that a rule cannot spell, such as one with a newline, is an error.
std::string make_rule(const std::string& target, std::span<const std::string> prerequisites);

}  // namespace npu
