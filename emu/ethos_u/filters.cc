// A core takes its weights in cells: a few filters, by 8 channels of one tap. From the outside in, it goes through
//
//   blocks of filters, blocks of channels, parts of the kernel, and then
//     depth first:        cells of filters, taps, cells of channels
//     part kernel first:  cells of channels, cells of filters, taps
//     depthwise:          cells of filters, taps, with one channel to a cell
//
// Zeros fill each cell, a depth-first block of channels, and the taps of a part in the other two orders.
#include "emu/ethos_u/filters.h"

#include <algorithm>

#include <llvm/Support/xxhash.h>

#include "emu/ethos_u/weight_stream.h"
#include "support/base/diagnostic.h"

namespace npu::ethos_u {
namespace {

constexpr int64_t kCellChannels = 8;
constexpr int64_t kCacheBytes = int64_t{1} << 28;

struct Stretch {
  int64_t first = 0;
  int64_t count = 0;
};

void for_each_stretch(const Stretch& whole, int64_t step, const auto& visit) {
  for (int64_t done = 0; done < whole.count; done += step)
    visit(Stretch{whole.first + done, std::min(step, whole.count - done)});
}

int64_t block_channels(const FilterShape& shape) {
  return shape.traversal == Traversal::PartKernelFirst || shape.input_bytes == 2 ? 16 : 32;
}

int64_t tap_multiple(const FilterShape& shape) {
  if (shape.traversal == Traversal::DepthFirst) return 1;
  return shape.traversal == Traversal::PartKernelFirst && shape.input_bytes == 2 ? 2 : 4;
}

// Calls `visit(filters, tap, channels)` for each cell of one core's stream. A tap that is padding is -1.
class CellWalk {
 public:
  CellWalk(const FilterShape& shape, int64_t core) : shape_(shape), core_(core) {}

  int64_t cell_channels() const { return shape_.traversal == Traversal::Depthwise ? 1 : kCellChannels; }

  void for_each_cell(const auto& visit) const {
    for_each_stretch({0, share_of(shape_.filters)}, share_of(shape_.block_filters), [&](const Stretch& filters) {
      for_each_stretch({0, shape_.channels}, block_channels(shape_), [&](const Stretch& channels) {
        for_each_stretch({0, shape_.rows}, shape_.part_rows, [&](const Stretch& rows) {
          for_each_stretch({0, shape_.columns}, shape_.part_columns,
                           [&](const Stretch& columns) { walk_part(filters, rows, columns, channels, visit); });
        });
      });
    });
  }

 private:
  int64_t share_of(int64_t filters) const { return ceil_div(filters - core_, shape_.cores); }

  void walk_part(const Stretch& filters, const Stretch& rows, const Stretch& columns, const Stretch& channels,
                 const auto& visit) const {
    const bool is_depth_first = shape_.traversal == Traversal::DepthFirst;
    const int64_t channels_at_once = is_depth_first ? block_channels(shape_) : cell_channels();
    const int64_t taps = rows.count * columns.count;
    for_each_stretch(channels, channels_at_once, [&](const Stretch& some) {
      for_each_stretch(filters, shape_.cell_filters, [&](const Stretch& cell) {
        for (int64_t i = 0; i < round_up(taps, tap_multiple(shape_)); ++i) {
          const int64_t tap = (rows.first + i / columns.count) * shape_.columns + columns.first + i % columns.count;
          for (int64_t done = 0; done < channels_at_once; done += kCellChannels)
            visit(cell, i < taps ? tap : -1, Stretch{some.first + done, std::min(kCellChannels, some.count - done)});
        }
      });
    });
  }

  const FilterShape& shape_;
  int64_t core_;
};

void add_filters_of(const FilterShape& shape, int64_t core, ByteSpan stream, std::span<int16_t> all) {
  const CellWalk walk(shape, core);
  const int64_t cell_size = shape.cell_filters * walk.cell_channels();
  int64_t needed = 0;
  walk.for_each_cell([&](const Stretch&, int64_t, const Stretch&) { needed += cell_size; });
  const std::vector<int16_t> weights = expand_weights(stream, needed);
  if (std::ssize(weights) < needed) fail("there are only {} of the {} that are needed", weights.size(), needed);

  const bool is_depthwise = shape.traversal == Traversal::Depthwise;
  const int64_t filter_stride = is_depthwise ? 1 : shape.rows * shape.columns * shape.channels;
  const int64_t tap_stride = is_depthwise ? shape.filters : shape.channels;
  const int16_t* cell = weights.data();
  walk.for_each_cell([&](const Stretch& filters, int64_t tap, const Stretch& channels) {
    for (int64_t i = 0; i < filters.count && tap >= 0 && channels.count > 0; ++i) {
      const int64_t filter = (filters.first + i) * shape.cores + core;
      std::copy_n(cell + i * walk.cell_channels(), channels.count,
                  &all[filter * filter_stride + tap * tap_stride + channels.first]);
    }
    cell += cell_size;
  });
}

Array unpack(const FilterShape& shape, const CoreStreams& streams) {
  const int64_t depth = shape.rows * shape.columns * shape.channels;
  std::vector<int16_t> weights(shape.filters * depth);
  for (int64_t core = 0; core < std::min(shape.cores, shape.filters); ++core) {
    with_context(core == 0 ? "its weights are damaged" : "the second core's weights are damaged",
                 [&] { add_filters_of(shape, core, streams[core], weights); });
  }
  const Shape extents =
      shape.traversal == Traversal::Depthwise ? Shape{depth, shape.filters} : Shape{shape.filters, depth};
  if (std::ranges::all_of(weights, [](int16_t weight) { return weight == static_cast<int8_t>(weight); }))
    return {{ElementType::I8, extents}, Bytes(weights.begin(), weights.end())};
  const auto* bytes = reinterpret_cast<const uint8_t*>(weights.data());
  return {{ElementType::I16, extents}, Bytes(bytes, bytes + weights.size() * sizeof(int16_t))};
}

}  // namespace

int64_t FilterShape::padded_count() const {
  const int64_t blocks = ceil_div(filters, block_filters);
  const int64_t parts = ceil_div(rows, part_rows) * ceil_div(columns, part_columns);
  return element_count({blocks * round_up(std::min(filters, block_filters), 16),
                        rows * columns + parts * (tap_multiple(*this) - 1),
                        traversal == Traversal::Depthwise ? 1 : round_up(channels, block_channels(*this))});
}

const Array& FilterCache::find(const FilterShape& shape, const CoreStreams& streams) {
  const auto hash = [](ByteSpan stream) { return llvm::xxh3_128bits({stream.data(), stream.size()}); };
  const llvm::XXH128_hash_t first = hash(streams[0]);
  const llvm::XXH128_hash_t second = hash(streams[1]);
  const std::pair key(shape, std::array{first.low64, first.high64, second.low64, second.high64});
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  if (bytes_ > kCacheBytes) *this = {};
  const Array& filters = known_.emplace(key, unpack(shape, streams)).first->second;
  bytes_ += std::ssize(filters.data);
  return filters;
}

}  // namespace npu::ethos_u
