// Whether two operators can be one, and if not, why.
#pragma once

#include <string_view>
#include <variant>

#include "codegen/ir/graph.h"

namespace npu::passes {

// One operator that makes the reader's output without the producer's. Or else the obstacle, as words that follow the
// reader's name.
std::variant<ir::Operator, std::string_view> fuse(const ir::Graph& graph, const ir::Operator& producer,
                                                  const ir::Operator& reader);

}  // namespace npu::passes
