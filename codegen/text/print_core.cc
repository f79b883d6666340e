// Prints each core as the call that cores.cc reads.
#include "codegen/text/literals.h"
#include "codegen/text/printing.h"

namespace npu::nir {
namespace {

std::string both_or_pair(const std::string& a, const std::string& b) {
  return a == b && a[0] != '[' ? a : format("[{}, {}]", a, b);
}

std::string both_or_pair(int64_t a, int64_t b) { return both_or_pair(std::to_string(a), std::to_string(b)); }

// The IR has no padding after an axis, only the number of results. Of the paddings that give it, the plainest is taken.
std::string padding_of(const ir::WindowAxis& axis, int64_t extent, int64_t results) {
  const int64_t least = (results - 1) * axis.stride + axis.reach() - axis.pad_before - extent;
  const Interval fitting = {least, least + axis.stride - 1};
  return both_or_pair(axis.pad_before, fitting.contains(axis.pad_before) ? axis.pad_before
                                       : fitting.contains(0)             ? 0
                                                                         : least);
}

std::string unless(std::string_view usual, std::string_view parameter, const std::string& value) {
  return value == usual ? "" : format(", {}={}", parameter, value);
}

template <typename WindowedCore>
std::string print_slide(const WindowedCore& core, const Shape& results) {
  const Shape& image = core.input.shape;
  return unless("1", "stride", both_or_pair(core.rows.stride, core.columns.stride)) +
         unless("1", "dilation", both_or_pair(core.rows.dilation, core.columns.dilation)) +
         unless(
             "0", "padding",
             both_or_pair(padding_of(core.rows, image[1], results[1]), padding_of(core.columns, image[2], results[2])));
}

template <typename MultiplyingCore>
std::string print_zeros(const MultiplyingCore& core) {
  return unless("0", "input_zero", std::to_string(core.input_zero)) +
         unless("0", "weight_zero", std::to_string(core.weight_zero));
}

std::string_view name(ir::Reducer reducer) { return kReducers[static_cast<size_t>(reducer)]; }

struct CorePrinter {
  const Labels& labels;
  const Shape& results;

  std::string operator()(const ir::Map& /*core*/) const { unreachable(); }

  std::string operator()(const ir::Contraction& core) const {
    return format("contraction({}, {}{}{})", labels[core.input], labels[core.weights], print_slide(core, results),
                  print_zeros(core));
  }

  std::string operator()(const ir::Product& core) const {
    return format("product({}, {}{}{})", labels[core.input], labels[core.weights],
                  core.transposed ? ", transposed=true" : "", print_zeros(core));
  }

  std::string operator()(const ir::Pooling& core) const {
    return format("pooling({}, {}, window={}{})", labels[core.input], name(core.reducer),
                  both_or_pair(core.rows.taps, core.columns.taps), print_slide(core, results));
  }

  std::string operator()(const ir::Reduction& core) const {
    return format("reduction({}, {})", labels[core.input], name(core.reducer));
  }

  std::string operator()(const ir::Move& core) const {
    std::string text = "move(" + to_string(results);
    for (const ir::Piece& piece : core.pieces) {
      append(text, ",{}piece({}{}{}{}{})", core.pieces.size() == 1 ? " " : "\n    ", labels[piece.input],
             unless(to_string(Shape(results.size())), "origin", to_string(piece.origin)),
             unless(to_string(results), "extents", to_string(piece.extents)),
             unless(to_string(ir::row_major_strides(piece.input.shape)), "strides", to_string(piece.strides)),
             unless("0", "offset", std::to_string(piece.offset)));
    }
    return text + ')';
  }

  std::string operator()(const ir::Gather& core) const {
    return format("gather({}, {})", labels[core.input], labels[core.indices]);
  }
};

}  // namespace

std::string print_core(const Labels& labels, const ir::Operator& op) {
  return std::visit(CorePrinter{labels, op.shape}, op.core);
}

}  // namespace npu::nir
