// Takes a rule through a graph's operators once, in order, so that a pass is linear however much it changes.
//
// A rule looks back at what makes its operator's inputs, and may replace the operator with one that reads further back.
// Whatever is then read no more is dropped. A tensor never changes its contents: a new value gets a new tensor.
#pragma once

#include <deque>
#include <optional>
#include <string_view>

#include "codegen/ir/pieces.h"

namespace npu::passes {

class Rewriter {
 public:
  using Rule = void (*)(Rewriter& rewriter, ir::Operator& op);

  static void apply(ir::Graph& graph, Rule rule);

  const ir::Graph& graph() const { return graph_; }
  ElementType type(ir::TensorId id) const { return graph_[id].type.element; }

  // Null for an input, a state or a constant.
  const ir::Operator* maker(ir::TensorId id) const;
  bool is_made_before(ir::TensorId a, ir::TensorId b) const { return makers_[a] < makers_[b]; }

  // Nothing unless its maker is a move of at most `kMaxPieces`.
  std::optional<ir::Arrangement> arrangement(ir::TensorId id) const;

  // Whether the tensor is read by `reader` alone, and is not a result.
  bool is_private(ir::TensorId id, const ir::Operator& reader) const;
  bool is_read_only_by_moves(ir::TensorId id) const { return other_reads_[id] == 0; }

  // Puts `op` before the current operator, or computes it now if it reads only constants. The name of its new output is
  // that of `beside`, and then `role`.
  ir::View add(ir::Operator op, ElementType type, ir::TensorId beside, std::string_view role);
  ir::View add(Array constant, ir::TensorId beside, std::string_view role);

  // Of the current operator, whose output stays. The makers that only it needed are emptied.
  void replace(ir::Operator& op, ir::Operator replacement);

  // More would make each reader slow to match, and a chain of concatenations grow without end.
  static constexpr size_t kMaxPieces = 64;

 private:
  explicit Rewriter(ir::Graph& graph);

  ir::TensorId add_tensor(const TensorType& type, ir::TensorId beside, std::string_view role);
  void append(ir::Operator op);
  void count_reads(const ir::Operator& op, int change);
  void release(ir::Operator op);

  ir::Graph& graph_;
  std::deque<ir::Operator> done_;
  std::vector<int64_t> makers_;  // For each tensor, as are the next two: its maker's place in `done_`, or -1.
  std::vector<int> reads_;
  std::vector<int> other_reads_;  // Those that are not a move's.
};

ir::Operator make_move(std::vector<std::string> sources, ir::Arrangement arrangement, ElementType type);

// The tensor that the operator only copies, if that is all that it does.
std::optional<ir::TensorId> copied_tensor(const ir::Graph& graph, const ir::Operator& op);

// The names in order, each once. Of very many, the first and the last are kept.
std::vector<std::string> join_sources(std::vector<std::string> earlier, const std::vector<std::string>& later);

// Whether a side input differs from one place to the next along that axis of the results.
bool sides_vary_along(const ir::Operator& op, size_t axis);

}  // namespace npu::passes
