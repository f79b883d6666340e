// The IR as text, in `.nir` files. docs/nir.md describes the language.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir/graph.h"

namespace npu::nir {

// Stored files must open for ever, so a later version may only add to the language.
constexpr int kVersion = 1;

enum class LargeConstants { Included, LeftOut };

// With the large constants, this parses back to the same graph, but for the numbering of tensors, nodes and side
// inputs, and for nodes that an operator's result does not depend on.
std::string print(const ir::Graph& graph, LargeConstants large_constants = LargeConstants::Included);

// The graph is verified. `path` names the text in errors, and its folder holds any .npy files, whose paths are added to
// `files`.
ir::Graph parse(std::string_view saved, const std::string& path, std::vector<std::string>* files = nullptr);

// Whether the text starts as a .nir file does.
bool has_header(std::string_view text);

}  // namespace npu::nir
