#include "emu/sanitize/stamp_map.h"

namespace npu::emu {

template <int64_t kBytes>
void StampMap::Block<kBytes>::split(std::pmr::memory_resource& pool) {
  using Parts = std::array<Block<kPartBytes>, kParts>;
  if (parts_ == nullptr) parts_ = std::pmr::polymorphic_allocator<>(&pool).new_object<Parts>()->data();
  for (int64_t part = 0; part < kParts; ++part) parts_[part].stamp_ = stamp_;
  stamp_.number = kMixed;
}

template <int64_t kBytes>
[[gnu::always_inline]] inline void StampMap::Block<kBytes>::assign(Cursor& cursor, int64_t begin, const Stamp& stamp,
                                                                   std::pmr::memory_resource& pool) {
  const int64_t end = begin + kBytes;
  if (cursor.rest_of_run().contains(Interval{begin, end - 1})) {
    stamp_ = stamp;
    return cursor.skip_to(end);
  }
  if constexpr (kBytes > 1) {
    if (stamp_.number != kMixed) split(pool);
    while (cursor.address() < end) {
      const int64_t offset = cursor.address() - begin;
      const size_t first = part_at(offset);
      const size_t past_whole = part_at(std::min(cursor.rest_of_run().max + 1, end) - begin);
      if (offset % kPartBytes != 0 || past_whole == first) {
        parts_[first].assign(cursor, begin + first * kPartBytes, stamp, pool);
        continue;
      }
      for (size_t part = first; part < past_whole; ++part) parts_[part].stamp_ = stamp;
      cursor.skip_to(begin + past_whole * kPartBytes);
    }
  }
}

void StampMap::assign(const Footprint& bytes, const Stamp& stamp) {
  if (!pool_) pool_ = std::make_unique<std::pmr::monotonic_buffer_resource>();
  bytes.for_each_series([this, stamp](const Footprint::Series& series) {
    for (Cursor cursor(series); cursor.address() < kSpaceBytes;) {
      const size_t index = cursor.address() / kTopBytes;
      if (index >= blocks_.size()) blocks_.resize(index + 1);
      blocks_[index].assign(cursor, index * kTopBytes, stamp, *pool_);
    }
  });
}

// `stamp` is that of the first of `bytes`.
StampMap::Piece StampMap::piece_from(const Interval& bytes, const Stamp& stamp) const {
  Cursor cursor({bytes});
  const bool ends_sooner = find_from(cursor, [&](const Stamp& other) { return other.number != stamp.number; });
  return {{bytes.min, ends_sooner ? cursor.address() - 1 : bytes.max}, stamp};
}

}  // namespace npu::emu
