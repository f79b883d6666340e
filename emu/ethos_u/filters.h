// A convolution's weights, from the order in which the NPU's cores take them to the one that our kernels do.
#pragma once

#include <array>
#include <map>

#include "support/data/tensor_type.h"

namespace npu::ethos_u {

enum class Traversal : uint8_t { DepthFirst, PartKernelFirst, Depthwise };

// All that the order of the weights depends on.
struct FilterShape {
  Traversal traversal = Traversal::DepthFirst;
  int64_t filters = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t channels = 0;   // That each filter sees.
  int64_t part_rows = 0;  // This and the next are the most taps in one part of a kernel.
  int64_t part_columns = 0;
  int64_t block_filters = 0;  // In a block of the OFM, for all cores together.
  int64_t cell_filters = 0;   // That a core works on at one time.
  int64_t input_bytes = 0;    // Of each element of the IFM.
  int64_t cores = 0;          // They take the filters in turn.

  // No fewer than any stream or buffer holds, with all its padding.
  int64_t padded_count() const;

  auto operator<=>(const FilterShape&) const = default;
};

using CoreStreams = std::array<ByteSpan, 2>;

// Expanding weights takes longer than using them, and each stripe and each sample uses them again. They are known by
// their contents, since they pass through buffers that others use too.
class FilterCache {
 public:
  // [filters][taps * channels], or for a depthwise convolution, [taps][filters]; in i8 if they fit, and else in i16.
  // They last until the next call.
  const Array& find(const FilterShape& shape, const CoreStreams& streams);

 private:
  std::map<std::pair<FilterShape, std::array<uint64_t, 4>>, Array> known_;
  int64_t bytes_ = 0;
};

}  // namespace npu::ethos_u
