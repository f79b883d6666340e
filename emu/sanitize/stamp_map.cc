#include "emu/sanitize/stamp_map.h"

namespace npu::emu {

template <int64_t kBytes>
void StampMap::Block<kBytes>::split() {
  if (!parts_) parts_ = std::make_unique<Block<kPartBytes>[]>(kParts);
  for (int64_t part = 0; part < kParts; ++part) parts_[part].stamp_ = stamp_;
  stamp_.number = kMixed;
}

template <int64_t kBytes>
[[gnu::always_inline]] inline void StampMap::Block<kBytes>::assign(Cursor& cursor, int64_t begin, const Stamp& stamp) {
  const int64_t end = begin + kBytes;
  if (cursor.rest_of_run().contains(Interval{begin, end - 1})) {
    stamp_ = stamp;
    return cursor.skip_to(end);
  }
  if constexpr (kBytes > 1) {
    if (stamp_.number != kMixed) split();
    while (cursor.address() < end) {
      const size_t part = static_cast<size_t>(cursor.address() - begin) / kPartBytes;
      parts_[part].assign(cursor, begin + part * kPartBytes, stamp);
    }
  }
}

void StampMap::assign(const Footprint& bytes, const Stamp& stamp) {
  bytes.for_each_series([this, stamp](const Footprint::Series& series) {
    Cursor cursor(series);
    root_.assign(cursor, 0, stamp);
  });
}

// `stamp` is that of the first of `bytes`.
StampMap::Piece StampMap::piece_from(const Interval& bytes, const Stamp& stamp) const {
  Cursor cursor({bytes});
  const bool ends_sooner = root_.find(cursor, 0, [&](const Stamp& other) { return other.number != stamp.number; });
  return {{bytes.min, ends_sooner ? cursor.address() - 1 : bytes.max}, stamp};
}

}  // namespace npu::emu
