// A sparse tensor is a tree with a level for each axis, and one more for each axis that is cut into blocks. A dense
// level gives every node all its children. A compressed one lists them: those of node n are at
// `indices[segments[n]]` up to `indices[segments[n + 1]]`. The leaves, in order, are the stored elements.
#include "codegen/import/tflite/contents.h"

#include <algorithm>

#include "codegen/import/float16.h"
#include "codegen/ir/graph.h"
#include "codegen/lower/shapes.h"
#include "support/arithmetic/scalar.h"

namespace npu::tflite {
namespace {

constexpr int64_t kMaxSparseElements = int64_t{1} << 26;  // A few bytes of a file can ask for this many.

Bytes widen(schema::TensorType stored_type, ByteSpan stored, ElementType type, int64_t count) {
  const bool is_nibbles = stored_type == schema::TensorType::INT4;
  const bool is_halves = stored_type == schema::TensorType::FLOAT16 || stored_type == schema::TensorType::BFLOAT16;
  const int64_t needed = is_nibbles ? ceil_div(count, 2) : count * (is_halves ? 2 : byte_size(type));
  if (std::ssize(stored) != needed)
    fail("it holds {} bytes, but its {} elements need {}", stored.size(), count, needed);
  if (!is_nibbles && !is_halves) return {stored.begin(), stored.end()};

  Bytes wide(count * byte_size(type));
  const auto from_bits = stored_type == schema::TensorType::FLOAT16 ? from_float16 : scalar::f32::from_bf16;
  for (int64_t i = 0; i < count; ++i) {
    if (is_nibbles) wide[i] = static_cast<int8_t>(stored[i / 2] << (i % 2 == 0 ? 4 : 0)) >> 4;
    if (is_halves) store_float(type, wide.data(), i, from_bits(load<uint16_t>(&stored[2 * i])));
  }
  return wide;
}

std::vector<int32_t> read_list(schema::IndexList type, const void* list) {
  const auto read = [&]<typename List>(const List* typed) {
    const auto values = to_vector(typed->values());
    return std::vector<int32_t>(values.begin(), values.end());
  };
  if (list != nullptr && type == schema::IndexList::IntList) return read(static_cast<const schema::IntList*>(list));
  if (list != nullptr && type == schema::IndexList::ShortList) return read(static_cast<const schema::ShortList*>(list));
  if (list != nullptr && type == schema::IndexList::ByteList) return read(static_cast<const schema::ByteList*>(list));
  fail("a compressed level lacks its indices");
}

struct Axes {
  Shape extents;
  Shape strides;  // In the dense array.
};

// One for each level, from the root.
Axes find_axes(const schema::Sparsity& sparsity, const Shape& shape) {
  const std::vector<int32_t> stored_order = to_vector(sparsity.traversal_order());
  const Shape order(stored_order.begin(), stored_order.end());
  Axes axes = {shape, ir::row_major_strides(shape)};
  if (flatbuffers::VectorLength(sparsity.block_map()) > shape.size()) fail("it has more blocks than axes");
  for (const int32_t blocked : to_vector(sparsity.block_map())) {
    const int axis = lower::resolve_axis(blocked, shape.size());
    const int64_t level = std::ranges::find(order, std::ssize(axes.extents)) - order.begin();
    const int64_t block = element(sparsity.levels(), level, "level")->dense_size();
    if (block < 1 || axes.extents[axis] % block != 0) fail("axis {} does not split into blocks of {}", axis, block);
    axes.extents.push_back(block);
    axes.strides.push_back(axes.strides[axis]);
    axes.extents[axis] /= block;
    axes.strides[axis] *= block;
  }
  return {lower::permuted(axes.extents, order), lower::permuted(axes.strides, order)};
}

// From the offsets of one level's nodes in the dense array to those of their children.
std::vector<int32_t> descend(const std::vector<int32_t>& nodes, const schema::SparseLevel& level, int64_t extent,
                             int64_t stride) {
  std::vector<int32_t> children;
  if (!level.is_compressed()) {
    for (const int32_t node : nodes) {
      for (int64_t index = 0; index < extent; ++index) children.push_back(node + index * stride);
    }
    return children;
  }
  const std::vector<int32_t> segments = read_list(level.segments_type(), level.segments());
  const std::vector<int32_t> indices = read_list(level.indices_type(), level.indices());
  if (segments.size() != nodes.size() + 1 || segments.front() != 0 || !std::ranges::is_sorted(segments) ||
      segments.back() != std::ssize(indices)) {
    fail("the segments of a compressed level do not fit its indices");
  }
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (segments[node + 1] - segments[node] > extent) fail("a segment has more than {} indices", extent);
    for (int32_t i = segments[node]; i < segments[node + 1]; ++i) {
      if (indices[i] < 0 || indices[i] >= extent) fail("index {} lies outside {} elements", indices[i], extent);
      children.push_back(nodes[node] + indices[i] * stride);
    }
  }
  return children;
}

}  // namespace

Bytes expand_contents(const schema::Tensor& tensor, ByteSpan stored, const TensorType& type) {
  const schema::Sparsity* sparsity = tensor.sparsity();
  if (sparsity == nullptr) return widen(tensor.type(), stored, type.element, element_count(type.shape));

  if (element_count(type.shape) > kMaxSparseElements) {
    fail("it is sparse and has {} elements, but the limit is {}", element_count(type.shape), kMaxSparseElements);
  }
  const Axes axes = find_axes(*sparsity, type.shape);
  std::vector<int32_t> offsets = {0};
  for (int64_t i = 0; i < std::ssize(axes.extents); ++i) {
    offsets = descend(offsets, *element(sparsity->levels(), i, "level"), axes.extents[i], axes.strides[i]);
  }
  const Bytes leaves = widen(tensor.type(), stored, type.element, std::ssize(offsets));
  const int64_t size = byte_size(type.element);
  Bytes dense(type.bytes());
  for (int64_t i = 0; i < std::ssize(offsets); ++i) std::copy_n(&leaves[i * size], size, &dense[offsets[i] * size]);
  return dense;
}

}  // namespace npu::tflite
