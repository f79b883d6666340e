// Writes the one step of a group, in which its members' own steps take turns.
#pragma once

#include <functional>

#include "codegen/highway/builder.h"

namespace npu::highway {

// `write_member` adds the step of each operator that it is given.
void write_group(Builder& builder, const Shares& shares, const std::function<void(const ir::Operator&)>& write_member);

}  // namespace npu::highway
