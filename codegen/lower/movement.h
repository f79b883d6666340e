// Operators that rearrange elements of any type, and change none. An axis counts from the end if it is negative.
#pragma once

#include "codegen/lower/builder.h"

namespace npu::lower {

// Dimension i of the result is dimension `permutation[i]` of the input.
View transpose(Builder& builder, const View& input, std::span<const int64_t> permutation);

// `count` positions along an axis, from `begin` in steps of `step`. All must lie inside.
struct Range {
  int64_t begin = 0;
  int64_t count = 1;
  int64_t step = 1;
};

std::vector<Range> whole_ranges(const Shape& shape);

View slice(Builder& builder, const View& input, std::span<const Range> ranges);  // One for each axis.
View slice(Builder& builder, const View& input, int64_t axis, Range range);

View concatenate(Builder& builder, std::span<const View> inputs, int64_t axis);

// Repeats the axes whose extent is 1.
View broadcast_to(Builder& builder, const View& input, const Shape& shape);

// Repeats the whole input, so many times along each axis.
View tile(Builder& builder, const View& input, const Shape& repeats);

// Elements to add at the two ends of an axis. A negative number takes some away.
struct Margin {
  int64_t before = 0;
  int64_t after = 0;
};

// `fill` has one element, of the input's type.
View pad(Builder& builder, const View& input, std::span<const Margin> margins, const View& fill);

// What lies before `a b c`.
enum class Border {
  Edge,       // a a | a b c
  Reflect,    // c b | a b c
  Symmetric,  // b a | a b c
  Wrap,       // b c | a b c
};

View pad(Builder& builder, const View& input, std::span<const Margin> margins, Border border);

// Along one axis, by positions that are known now and lie inside. It is a strided move where they allow that.
View pick(Builder& builder, const View& input, int64_t axis, std::span<const int64_t> positions);

// The indices are i32 or i64, and count from the end if negative. A constant one that lies outside is an error, and
// one that comes at run time is clamped. The first `batch_rank` axes of the two operands go together.
View gather(Builder& builder, const View& input, const View& indices, int64_t axis, int64_t batch_rank = 0);

// Each row of `indices` holds the leading coordinates of one slice, after the batch's.
View gather_nd(Builder& builder, const View& input, const View& indices, int64_t batch_rank = 0);

// Between [batch, height, width, block * block * channels] and [batch, height * block, width * block, channels].
View depth_to_space(Builder& builder, const View& image, int64_t block);
View space_to_depth(Builder& builder, const View& image, int64_t block);

// The axes after the batch, one for each of `blocks`, give their remainders to the batch, and take them back.
View space_to_batch(Builder& builder, const View& input, const Shape& blocks);
View batch_to_space(Builder& builder, const View& input, const Shape& blocks);

}  // namespace npu::lower
