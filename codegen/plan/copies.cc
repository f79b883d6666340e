#include "codegen/plan/copies.h"

#include <algorithm>

#include "codegen/plan/arena.h"

namespace npu::plan {
namespace {

Copy to_copy(const ir::Piece& piece, const ir::Operator& op) {
  const Shape to_strides = ir::row_major_strides(op.shape);
  Copy copy = {.input = piece.input.tensor, .output = op.output, .from = piece.offset};
  for (size_t axis = 0; axis < op.shape.size(); ++axis) {
    copy.to += piece.origin[axis] * to_strides[axis];
    CopyAxis inner = {piece.extents[axis], piece.strides[axis], to_strides[axis]};
    if (inner.extent == 1) continue;
    if (!copy.axes.empty() && copy.axes.back().from_stride == inner.extent * inner.from_stride &&
        copy.axes.back().to_stride == inner.extent * inner.to_stride) {
      inner.extent *= copy.axes.back().extent;
      copy.axes.pop_back();
    }
    copy.axes.push_back(inner);
  }
  if (copy.axes.empty()) copy.axes.emplace_back();
  return copy;
}

// Follows a chain of tensors inside each other to its end, and shortens it for the next time.
void resolve(std::vector<Storage>& storage, ir::TensorId id) {
  Storage place = storage[id];
  while (storage[place.owner].owner != place.owner) {
    place = {storage[place.owner].owner, place.offset_bytes + storage[place.owner].offset_bytes};
  }
  storage[id] = place;
}

}  // namespace

std::vector<Copy> list_copies(const ir::Operator& op) {
  std::vector<Copy> copies;
  if (const auto* move = std::get_if<ir::Move>(&op.core)) {
    for (const ir::Piece& piece : move->pieces) copies.push_back(to_copy(piece, op));
  }
  return copies;
}

std::vector<Storage> share_storage(const ir::Graph& graph, int64_t alignment) {
  std::vector<bool> in_arena(graph.tensors.size());
  for (const ir::Operator& op : graph.operators) in_arena[op.output] = true;
  for (const ir::TensorId id : graph.results()) in_arena[id] = false;

  std::vector<Storage> storage(graph.tensors.size());
  for (ir::TensorId id = 0; id < std::ssize(storage); ++id) storage[id].owner = id;
  for (const ir::Operator& op : graph.operators) {
    const int64_t size = byte_size(graph[op.output].type.element);
    for (const Copy& copy : list_copies(op)) {
      if (!copy.is_contiguous() || !in_arena[copy.input] || !in_arena[copy.output]) continue;
      const auto is_all_of = [&](ir::TensorId id) { return copy.axes[0].extent * size == graph[id].type.bytes(); };
      if (is_all_of(copy.output) && copy.from * size % alignment == 0) {
        storage[copy.output] = {copy.input, copy.from * size};
      } else if (is_all_of(copy.input) && copy.to * size % alignment == 0 && storage[copy.input].owner == copy.input) {
        storage[copy.input] = {copy.output, copy.to * size};
      }
    }
  }
  for (ir::TensorId id = static_cast<ir::TensorId>(storage.size()); id-- > 0;) resolve(storage, id);
  return storage;
}

std::vector<Copy> list_copies(const ir::Graph& graph, const ir::Operator& op, std::span<const Storage> storage) {
  const int64_t size = byte_size(graph[op.output].type.element);
  std::vector<Copy> copies = list_copies(op);
  std::erase_if(copies, [&](const Copy& copy) {
    const Storage from = storage[copy.input];
    const Storage to = storage[copy.output];
    return copy.is_contiguous() && from.owner == to.owner &&
           from.offset_bytes + copy.from * size == to.offset_bytes + copy.to * size;
  });
  return copies;
}

std::vector<std::optional<Interval>> lifetimes(const ir::Graph& graph, std::span<const Storage> storage) {
  const std::vector<std::optional<Interval>> each = lifetimes(graph);
  std::vector<std::optional<Interval>> joined(each.size());
  for (size_t id = 0; id < each.size(); ++id) {
    if (!each[id]) continue;
    std::optional<Interval>& life = joined[storage[id].owner];
    life = life ? Interval{std::min(life->min, each[id]->min), std::max(life->max, each[id]->max)} : each[id];
  }
  return joined;
}

}  // namespace npu::plan
