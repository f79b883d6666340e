// Arithmetic on shapes and axes, as the frameworks define it. What makes no sense is an `Error`.
#pragma once

#include <span>
#include <vector>

#include "codegen/ir/graph.h"

namespace npu::lower {

// An axis counts from the end if it is negative.
int resolve_axis(int64_t axis, size_t rank);

// With ones in front.
Shape with_rank(Shape shape, size_t rank);

// What two shapes broadcast to, as NumPy's do.
Shape broadcast(const Shape& a, const Shape& b);

// [all before `axis`, that axis, all after it]
Shape around_axis(const Shape& shape, int axis);

// Dimension i of the result is dimension `permutation[i]` of `shape`.
Shape permuted(const Shape& shape, std::span<const int64_t> permutation);

// An axis may be listed twice. To be squeezed it must have an extent of 1, and with none listed all such go.
Shape without_axes(Shape shape, std::span<const int64_t> axes);
Shape squeezed(Shape shape, std::span<const int64_t> axes);

// Its extent is 1, and `axis` is its place in the result.
ir::View with_new_axis(ir::View view, int64_t axis);

// Fails unless the shape is [batch, height, width, channels].
void expect_image(const Shape& shape);

// One extent may be -1, and is then worked out.
ir::View reshape(const ir::View& view, Shape shape);

}  // namespace npu::lower
