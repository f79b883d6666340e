// No patches are formed. For each block of output pixels, the part of the image under it is decoded once, padding and
// all, into a stage. There every tap lies at a fixed offset from its pixel's first, and the kernel reads it in place.
//
//   image          stage
//   a b c d        0 0 0 0 0 0      A row of the window is then one span of factors, "0 a b" or "a b c", so that few
//   e f g h   ->   0 a b c d 0      channels still fill their quads.
//   i j k l        0 e f g h 0
#include "emu/kernels/convolution.h"

#include <cstring>
#include <memory_resource>

namespace npu::emu {
namespace {

constexpr int64_t kStageBytes = 64 << 10;
constexpr int64_t kPanelColumns = 64;  // Weights are packed in panels of so many filters, which a tile reads in order.

// Memory for the kernels, which is not cleared. Most convolutions find all that they need on the stack.
class Scratch {
 public:
  Scratch() : memory_(stack_.data(), stack_.size()) {}

  // With room for the vectors that the kernels may touch past its end.
  template <typename T>
  std::span<T> take(int64_t count) {
    constexpr size_t kVectorBytes = kVectorLanes * sizeof(Quad);
    return {static_cast<T*>(memory_.allocate(count * sizeof(T) + kVectorBytes, kVectorBytes)),
            static_cast<size_t>(count)};
  }

 private:
  std::array<std::byte, 3 * kStageBytes> stack_;
  std::pmr::monotonic_buffer_resource memory_;
};

// How both sides of a convolution become factors.
struct Factoring {
  Decoding inputs;
  Decoding weights;
  uint8_t padding = 0;  // Each byte of it, once decoded.

  int64_t per_quad() const { return static_cast<int64_t>(inputs.packing); }
};

// Bytes go twice as fast as pairs, but their weights must still fit them without their zero point. The inputs keep
// theirs, which must then fit too, to stand for padding.
Factoring choose_factoring(const Convolution& convolution) {
  const Encoding& input = convolution.input_encoding;
  const Encoding& weight = convolution.weight_encoding;
  const auto packed_as = [&](Packing packing) { return Factoring{{packing, input.zero}, {packing, weight.zero}}; };
  if (is_float(input.type) || convolution.order == WeightOrder::Depthwise) return packed_as(Packing::Singles);

  const int32_t lowest_input = input.type == ElementType::I8 ? -128 : 0;
  const int32_t middle_weight = weight.type == ElementType::I8 ? 0 : 128;
  if (input.type == ElementType::I16 || weight.zero != middle_weight ||
      !Interval{0, 255}.contains(input.zero - lowest_input)) {
    return packed_as(Packing::Pairs);
  }
  return {
      {Packing::Bytes, lowest_input}, {Packing::Bytes, weight.zero}, static_cast<uint8_t>(input.zero - lowest_input)};
}

// Where the taps of so many outputs lie along an axis of the stage. Either as they do in the image; or, if that leaves
// more gaps than it shares positions, tap by tap.
struct StagedAxis {
  StagedAxis(const Axis& of_image, int64_t count) : axis(of_image), outputs(count) {}

  int64_t reach(int64_t count) const { return (count - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1; }
  bool is_as_in_image() const { return reach(outputs) <= outputs * axis.taps; }
  int64_t length() const { return std::min(reach(outputs), outputs * axis.taps); }
  int64_t stride() const { return is_as_in_image() ? axis.stride : 1; }
  int64_t dilation() const { return is_as_in_image() ? axis.dilation : outputs; }

  // Calls `visit(first_index, Positions)` for the parts that `count` outputs from `first` on need, by rising index.
  void for_each_part(int64_t first, int64_t count, const auto& visit) const {
    if (is_as_in_image()) return visit(0, Positions{axis.position(first, 0), 1, reach(count)});
    for (int64_t tap = 0; tap < axis.taps; ++tap)
      visit(tap * outputs, Positions{axis.position(first, tap), axis.stride, count});
  }

  Axis axis;
  int64_t outputs;
};

// Whole rows of output pixels, or part of one.
struct Block {
  int64_t y = 0;
  int64_t x = 0;
  int64_t height = 1;
  int64_t width = 1;
};

class Stage {
 public:
  Stage(const Convolution& convolution, const Factoring& factoring, bool takes_one_pixel, Scratch& scratch)
      : convolution_(convolution),
        factoring_(factoring),
        pixel_bytes_(convolution.channels * int64_t{sizeof(Quad)} / factoring.per_quad()),
        rows_(convolution.image.rows, takes_one_pixel ? 1 : convolution.image.rows.outputs),
        columns_(convolution.image.columns, takes_one_pixel ? 1 : convolution.image.columns.outputs) {
    for (StagedAxis* axis : {&rows_, &columns_}) {
      while (axis->outputs > 1 && is_too_large()) axis->outputs = ceil_div(axis->outputs, 2);
    }
    data_ = scratch.take<uint8_t>(rows_.length() * row_bytes()).data();
  }

  const uint8_t* data() const { return data_; }
  Block largest_block() const { return {0, 0, rows_.outputs, columns_.outputs}; }

  // How many factors of a window lie end to end. Each such span starts a new quad.
  int64_t span_length() const { return taps_per_span() * convolution_.channels; }

  std::span<const int64_t> pixel_offsets(Scratch& scratch) const {
    return make_offsets(scratch, {}, {rows_.outputs, rows_.stride() * row_bytes()},
                        {columns_.outputs, columns_.stride() * pixel_bytes_});
  }

  std::span<const int64_t> step_offsets(Scratch& scratch) const {
    const int64_t quads = is_depthwise() ? 1 : ceil_div(span_length(), factoring_.per_quad());
    return make_offsets(scratch, {rows_.axis.taps, rows_.dilation() * row_bytes()},
                        {columns_.axis.taps / taps_per_span(), columns_.dilation() * pixel_bytes_},
                        {quads, sizeof(Quad)});
  }

  // It goes by rising address, because decoding writes past its end.
  void fill(const Block& block) const {
    rows_.for_each_part(block.y, block.height, [&](int64_t first_row, const Positions& ys) {
      for (int64_t i = 0; i < ys.count; ++i) {
        uint8_t* row = data_ + (first_row + i) * row_bytes();
        columns_.for_each_part(block.x, block.width, [&](int64_t first_column, const Positions& xs) {
          fill_pixels(row + first_column * pixel_bytes_, ys.first + i * ys.step, xs);
        });
      }
    });
  }

 private:
  bool is_depthwise() const { return convolution_.order == WeightOrder::Depthwise; }
  int64_t row_bytes() const { return columns_.length() * pixel_bytes_; }
  int64_t taps_per_span() const { return columns_.dilation() == 1 && !is_depthwise() ? columns_.axis.taps : 1; }

  bool is_too_large() const {
    const int64_t room = kStageBytes - rows_.outputs * columns_.outputs * int64_t{sizeof(int64_t)};
    return room < 0 || rows_.length() * row_bytes() > room;
  }

  static std::span<const int64_t> make_offsets(Scratch& scratch, Repeat outer, Repeat middle, Repeat inner) {
    const std::span<int64_t> offsets = scratch.take<int64_t>(outer.count * middle.count * inner.count);
    int64_t* next = offsets.data();
    for (int64_t k = 0; k < outer.count; ++k) {
      for (int64_t j = 0; j < middle.count; ++j) {
        for (int64_t i = 0; i < inner.count; ++i) *next++ = k * outer.stride + j * middle.stride + i * inner.stride;
      }
    }
    return offsets;
  }

  void fill_pixels(uint8_t* to, int64_t y, const Positions& xs) const {
    const auto pad = [&](int64_t first, int64_t end) {
      if (first < end) std::memset(to + first * pixel_bytes_, factoring_.padding, (end - first) * pixel_bytes_);
    };
    const Positions held = rows_.axis.holds(y) ? columns_.axis.inside(xs) : Positions{};
    if (held.count == 0) return pad(0, xs.count);
    const int64_t before = (held.first - xs.first) / xs.step;
    const int64_t channels = convolution_.channels;
    const Repeat pixels{held.count, held.step * columns_.axis.byte_stride};
    pad(0, before);
    kernels().decode(convolution_.image.at(y, held.first),
                     {convolution_.input_encoding.type, channels, pixels, channels}, factoring_.inputs,
                     to + before * pixel_bytes_);
    pad(before + held.count, xs.count);
  }

  const Convolution& convolution_;
  const Factoring& factoring_;
  int64_t pixel_bytes_;
  StagedAxis rows_;
  StagedAxis columns_;
  uint8_t* data_ = nullptr;
};

// In panels of [steps][columns].
class PackedWeights {
 public:
  PackedWeights(const Convolution& convolution, const Factoring& factoring, int64_t steps, int64_t span_length,
                Scratch& scratch)
      : convolution_(convolution),
        factoring_(factoring),
        steps_(steps),
        quads_(scratch.take<Quad>(round_up(steps, 4) * round_up(convolution.filters, kVectorLanes)).data()) {
    if (convolution.order == WeightOrder::ByFilter) {
      pack_filters(span_length, scratch.take<Quad>(kVectorLanes * steps).data());
    } else {
      pack_rows();
    }
  }

  // These two take the first filter of a panel.
  Quad* panel(int64_t first) const { return quads_ + first * round_up(steps_, 4); }
  int64_t columns(int64_t first) const { return std::min(kPanelColumns, convolution_.filters - first); }

 private:
  int64_t depth() const {
    return convolution_.image.rows.taps * convolution_.image.columns.taps * convolution_.channels;
  }

  int64_t pitch(int64_t first) const { return round_up(columns(first), kVectorLanes); }

  void pack_rows() const {
    const ElementType type = convolution_.weight_encoding.type;
    const int64_t rows = convolution_.order == WeightOrder::Depthwise ? steps_ : convolution_.channels;
    for (int64_t first = 0; first < convolution_.filters; first += kPanelColumns) {
      kernels().interleave(convolution_.weights + first * byte_size(type),
                           {type, columns(first), {rows, convolution_.weight_stride}, pitch(first)}, factoring_.weights,
                           panel(first));
    }
  }

  void pack_filters(int64_t span_length, Quad* decoded) const {
    for (int64_t filter = 0; filter < convolution_.filters; filter += kVectorLanes) {
      const int64_t first = filter / kPanelColumns * kPanelColumns;
      kernels().transpose(filters_from(filter, span_length, decoded), steps_, panel(first) + (filter - first),
                          pitch(first));
    }
  }

  // A vector's worth of filters, end to end: where they are stored if that needs no change, or else in `decoded`.
  const Quad* filters_from(int64_t first, int64_t span_length, Quad* decoded) const {
    const uint8_t* stored = convolution_.weights + first * convolution_.weight_stride;
    const int64_t count = std::min(kVectorLanes, convolution_.filters - first);
    const auto [type, zero] = convolution_.weight_encoding;
    const int64_t bytes = depth() * byte_size(type);
    const bool are_quads =
        zero == 0 && byte_size(type) * factoring_.per_quad() == sizeof(Quad) && bytes == steps_ * int64_t{sizeof(Quad)};
    if (are_quads && count == kVectorLanes && convolution_.weight_stride == bytes && steps_ % 4 == 0)
      return reinterpret_cast<const Quad*>(stored);
    decode_filters(stored, count, span_length, decoded);
    std::fill(decoded + count * steps_, decoded + kVectorLanes * steps_, 0);
    return decoded;
  }

  // Spans that leave no gap in their last quad are as good as one.
  void decode_filters(const uint8_t* filters, int64_t count, int64_t span_length, Quad* to) const {
    const ElementType type = convolution_.weight_encoding.type;
    const int64_t stride = convolution_.weight_stride;
    const int64_t per_quad = factoring_.per_quad();
    if (depth() == span_length || span_length % per_quad == 0)
      return kernels().decode(filters, {type, depth(), {count, stride}, steps_ * per_quad}, factoring_.weights, to);
    const RowLayout spans{
        type, span_length, {depth() / span_length, span_length * byte_size(type)}, round_up(span_length, per_quad)};
    for (int64_t i = 0; i < count; ++i)
      kernels().decode(filters + i * stride, spans, factoring_.weights, to + i * steps_);
  }

  const Convolution& convolution_;
  const Factoring& factoring_;
  int64_t steps_;
  Quad* quads_;
};

// Of rows of sums that all lie in one place, only the last is made.
void for_each_block(const Convolution& convolution, const Block& largest, const auto& visit) {
  const int64_t height = convolution.image.rows.outputs;
  const int64_t width = convolution.image.columns.outputs;
  if (convolution.sums.stride == 0) return visit(Block{height - 1, width - 1});
  for (int64_t y = 0; y < height; y += largest.height) {
    for (int64_t x = 0; x < width; x += largest.width)
      visit(Block{y, x, std::min(largest.height, height - y), std::min(largest.width, width - x)});
  }
}

Sums sums_from(Sums sums, int64_t row, int64_t column) {
  const int64_t offset = row * sums.stride + column * byte_size(sums.type);
  sums.data += offset;
  if (sums.earlier != nullptr) sums.earlier += offset;
  return sums;
}

}  // namespace

void convolve(const Convolution& convolution) {
  const bool is_depthwise = convolution.order == WeightOrder::Depthwise;
  const bool rows_overlap = std::abs(convolution.sums.stride) < convolution.filters * byte_size(convolution.sums.type);
  Scratch scratch;
  const Factoring factoring = choose_factoring(convolution);
  const Stage stage(convolution, factoring, rows_overlap, scratch);
  const std::span<const int64_t> pixels = stage.pixel_offsets(scratch);
  const std::span<const int64_t> steps = stage.step_offsets(scratch);
  const PackedWeights weights(convolution, factoring, std::ssize(steps), stage.span_length(), scratch);

  for_each_block(convolution, stage.largest_block(), [&](const Block& block) {
    stage.fill(block);
    const int64_t first_pixel = block.y * convolution.image.columns.outputs + block.x;
    for (int64_t filter = 0; filter < convolution.filters; filter += kPanelColumns) {
      kernels().add_products({.packing = factoring.inputs.packing,
                              .is_depthwise = is_depthwise,
                              .inputs = stage.data() + (is_depthwise ? filter * sizeof(Quad) : 0),
                              .zero = factoring.padding,
                              .row_offsets = pixels.first(block.height * block.width),
                              .step_offsets = steps,
                              .weights = weights.panel(filter),
                              .columns = weights.columns(filter),
                              .sums = sums_from(convolution.sums, first_pixel, filter)});
    }
  });
}

}  // namespace npu::emu
