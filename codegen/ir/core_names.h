// What reports call each kind of core.
#pragma once

#include <iterator>
#include <string_view>

#include "codegen/ir/graph.h"

namespace npu::ir {

// By `Core::index()`.
inline constexpr std::string_view kCoreNames[] = {"map",       "contraction", "product", "pooling",
                                                  "reduction", "move",        "gather"};
static_assert(std::size(kCoreNames) == std::variant_size_v<Core>);

}  // namespace npu::ir
