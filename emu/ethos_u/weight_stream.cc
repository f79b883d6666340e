// A stream is a run of slices, low bit first. A slice holds indices into a codebook and, if it says so, the number of
// zeros that follow each. Both are Golomb-Rice codes: a quotient in unary, and a remainder of fixed width. They come in
// chunks, and the remainders lag one chunk behind their quotients:
//
//   | header | codebook | quotients 0 | quotients 1, remainders 0 | quotients 2, remainders 1 | ... | remainders n |
#include "emu/ethos_u/weight_stream.h"

#include <algorithm>
#include <array>
#include <optional>

#include "support/base/diagnostic.h"

namespace npu::ethos_u {
namespace {

// The first field of a slice is the width of a zero run's remainder, or one of the last two of these.
constexpr uint32_t kWidestRun = 3;
constexpr uint32_t kNoRuns = 6;
constexpr uint32_t kPadding = 7;

// The same for the width of an index's remainder.
constexpr uint32_t kWidestIndex = 5;
constexpr uint32_t kPlainIndices = 7;

constexpr int kCodes = 512;
constexpr int kChunkSymbols = 12;
constexpr int kShortChunkSymbols = 8;  // Where remainders are wide.
constexpr int kMaxLead = 8;            // Of the indices over the zero runs.

class BitReader {
 public:
  explicit BitReader(ByteSpan bytes) : bytes_(bytes) {}

  size_t byte_offset() const { return position_ / 8; }
  bool is_at_end() const { return position_ == 8 * bytes_.size(); }
  void skip_to_next_byte() { position_ = round_up(static_cast<int64_t>(position_), 8); }

  uint32_t take(int count) {
    const uint32_t word =
        byte_offset() + 4 <= bytes_.size() ? load<uint32_t>(&bytes_[byte_offset()]) : last_word(count);
    const uint32_t bits = word >> position_ % 8 & ((1U << count) - 1);
    position_ += count;
    return bits;
  }

 private:
  uint32_t last_word(int count) const {
    if (position_ + count > 8 * bytes_.size()) fail("they end inside a slice");
    std::array<uint8_t, 4> padded{};
    std::ranges::copy(bytes_.subspan(byte_offset()), padded.begin());
    return load<uint32_t>(padded.data());
  }

  ByteSpan bytes_;
  size_t position_ = 0;
};

// The first indices pick from a palette. The rest stand for themselves, less an offset.
struct Codebook {
  explicit Codebook(BitReader& bits) {
    const uint32_t first_direct = bits.take(5);
    const uint32_t last_entry = bits.take(5);
    const int entry_bits = static_cast<int>(bits.take(3)) + 2;
    const uint32_t entries = last_entry == 0 ? 0 : last_entry + 1;
    plain_bits = entries == 0 ? entry_bits : static_cast<int>(std::bit_width(last_entry));
    size = std::min<int64_t>(kCodes, kCodes + entries - first_direct);
    for (uint32_t index = 0; index < size; ++index) {
      const uint32_t code = index < entries ? bits.take(entry_bits) : index - entries + first_direct;
      const auto magnitude = static_cast<int16_t>(code >> 1);
      weights[index] = static_cast<int16_t>(code % 2 == 0 ? magnitude : -magnitude);
    }
  }

  int plain_bits = 0;  // Of an index that is all remainder.
  int64_t size = 0;
  std::array<int16_t, kCodes> weights{};
};

// A slice's indices, or its zero runs. A last chunk may bring more quotients than are wanted.
class Numbers {
 public:
  void start(int count, int remainder_bits) {
    values_.resize(count + kChunkSymbols + 1);
    wanted_ = count;
    remainder_bits_ = remainder_bits;
    begun_ = complete_ = 0;
    quotient_ = 0;
  }

  int begun() const { return begun_; }
  bool wants_more() const { return begun_ < wanted_; }
  int64_t operator[](int index) const { return values_[index]; }

  // It has no branch, since the host could not predict one.
  void add_to_quotient(uint32_t step, bool is_last) {
    quotient_ += step;
    values_[begun_] = quotient_;
    begun_ += is_last ? 1 : 0;
    quotient_ *= is_last ? 0 : 1;
  }

  void add_remainders(BitReader& bits, int end) {
    for (int i = complete_; i < std::min(end, wanted_); ++i)
      values_[i] = values_[i] << remainder_bits_ | bits.take(remainder_bits_);
    complete_ = end;
  }

 private:
  std::vector<int64_t> values_;
  int wanted_ = 0;
  int remainder_bits_ = 0;
  int begun_ = 0;
  int complete_ = 0;
  int64_t quotient_ = 0;
};

struct Slice {
  int count = 0;
  bool is_plain = false;      // Its indices have no quotients.
  bool is_truncated = false;  // No quotient of an index is above 2.
  int index_bits = 0;
  bool has_runs = false;
  bool starts_with_run = false;
  int run_bits = 0;
};

class Expander {
 public:
  Expander(ByteSpan stream, int64_t limit) : bits_(stream), limit_(limit) {}

  size_t byte_offset() const { return bits_.byte_offset(); }

  std::vector<int16_t> expand() {
    while (!bits_.is_at_end()) {
      if (const uint32_t kind = bits_.take(3); kind == kPadding) {
        bits_.skip_to_next_byte();
        codebook_.reset();
      } else {
        read_header(kind);
        read_chunks();
        add_weights();
      }
    }
    return std::move(weights_);
  }

 private:
  void read_header(uint32_t kind) {
    const bool had_runs = slice_.has_runs;
    slice_.count = static_cast<int>(bits_.take(15)) + 1;
    const uint32_t index_bits = bits_.take(3);
    slice_.is_truncated = bits_.take(1) != 0;
    const bool has_codebook = bits_.take(1) != 0;
    slice_.is_plain = index_bits == kPlainIndices;
    slice_.has_runs = kind != kNoRuns;
    slice_.starts_with_run = slice_.has_runs && has_codebook;
    if ((slice_.has_runs && kind > kWidestRun) || (!slice_.is_plain && index_bits > kWidestIndex))
      fail("a slice's header has a reserved value");
    if (!has_codebook && (!codebook_ || slice_.has_runs != had_runs)) fail("a slice lacks its palette");
    if (has_codebook) codebook_.emplace(bits_);
    slice_.index_bits = slice_.is_plain ? codebook_.value().plain_bits : static_cast<int>(index_bits);
    slice_.run_bits = static_cast<int>(kind);
  }

  void read_chunks() {
    indices_.start(slice_.count, slice_.index_bits);
    runs_.start(slice_.has_runs ? slice_.count + (slice_.starts_with_run ? 1 : 0) : 0, slice_.run_bits);
    for (bool has_quotients = true; has_quotients;) {
      const int indices_due = indices_.begun();
      const int runs_due = runs_.begun();
      const int lead = slice_.has_runs ? indices_due - runs_due : 0;
      const bool has_indices = indices_.wants_more() && lead < kMaxLead;
      const bool has_runs = runs_.wants_more() && lead >= 0;
      const uint32_t at_least_one = has_indices && !slice_.is_plain ? bits_.take(kChunkSymbols) : 0;
      if (has_runs) read_run_quotients();
      if (has_indices) read_index_quotients(at_least_one);
      indices_.add_remainders(bits_, indices_due);
      runs_.add_remainders(bits_, runs_due);
      has_quotients = has_indices || has_runs;
    }
  }

  // A one adds to the quotient, and a zero ends it.
  void read_run_quotients() {
    const int symbols = slice_.run_bits == kWidestRun ? kShortChunkSymbols : kChunkSymbols;
    const uint32_t ones = bits_.take(symbols);
    for (int i = 0; i < symbols; ++i) runs_.add_to_quotient(ones >> i & 1, (ones >> i & 1) == 0);
  }

  // A symbol adds 0, 1 or 2 to the quotient, and unless it adds 2, ends it. Each that is not 0 has a second bit.
  void read_index_quotients(uint32_t at_least_one) {
    const int symbols = slice_.index_bits > int{kWidestIndex} ? kShortChunkSymbols : kChunkSymbols;
    uint32_t second_bits = bits_.take(std::popcount(at_least_one));
    for (int i = 0; i < symbols; ++i) {
      const uint32_t first = at_least_one >> i & 1;
      const uint32_t second = second_bits & first;
      second_bits >>= first;
      indices_.add_to_quotient(first + second, second <= uint32_t{slice_.is_truncated});
    }
  }

  void add_weights() {
    const Codebook& codebook = codebook_.value();
    const int first_run = slice_.starts_with_run ? 1 : 0;
    auto next = static_cast<int64_t>(weights_.size()) + (slice_.starts_with_run ? runs_[0] : 0);
    int64_t end = next + slice_.count;
    for (int i = 0; slice_.has_runs && i < slice_.count; ++i) end += runs_[first_run + i];
    if (end > limit_) fail("there are more than the {} that are needed", limit_);
    weights_.resize(end);
    for (int i = 0; i < slice_.count; ++i) {
      if (indices_[i] >= codebook.size) fail("a weight has more than 9 bits");
      weights_[next++] = codebook.weights[indices_[i]];
      if (slice_.has_runs) next += runs_[first_run + i];
    }
  }

  BitReader bits_;
  int64_t limit_;
  std::optional<Codebook> codebook_;
  Slice slice_;
  Numbers indices_;
  Numbers runs_;
  std::vector<int16_t> weights_;
};

}  // namespace

std::vector<int16_t> expand_weights(ByteSpan stream, int64_t limit) {
  Expander expander(stream, limit);
  try {
    return expander.expand();
  } catch (const Error& error) {
    fail("near byte {}, {}", expander.byte_offset(), error.diagnostics().front().message);
  }
}

}  // namespace npu::ethos_u
