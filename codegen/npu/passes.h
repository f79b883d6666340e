// Covers a fused expression with as few passes of the vector engine as it can. One pass computes
//
//   clamp(scale(operation(scale(a + bias - zero), scale(b - zero))) + zero)
//
// and may change lanes on either side of a scale. So a convolution's bias, rescale and activation take one, and a
// residual add after them one more. The operation is whatever one instruction's pattern covers.
#pragma once

#include <optional>
#include <vector>

#include "codegen/ir/graph.h"
#include "codegen/npu/selection.h"

namespace npu::backend {

// Where a pass finds a value.
struct Source {
  enum class Kind { Core, Side, Entry, Temporary };

  Kind kind = Kind::Core;
  ElementType type = ElementType::I32;
  int index = 0;      // Of the side input or of the temporary.
  uint32_t axes = 0;  // Bit i is set if the value varies along axis i of the results.
  int64_t entry = 0;  // In a table, of the one number that every result reads.
};

// In both stages, a multiplier or a bound that is a float is its bits.
struct InputStage {
  Source source;
  std::optional<int> bias;  // A side input with a value for each channel.
  int32_t zero = 0;
  int32_t left = 0;
  std::optional<int32_t> multiplier;
  int32_t right = 0;

  bool does_nothing() const { return !bias && zero == 0 && left == 0 && !multiplier && right == 0; }
};

enum class Rounding { Twice, Once, Wide, Float };

struct OutputStage {
  Rounding rounding = Rounding::Twice;
  std::optional<int32_t> multiplier;
  int32_t shift = 0;
  std::optional<int> multipliers;  // This and `shifts` are side inputs with a value for each channel.
  std::optional<int> shifts;
  int32_t zero = 0;
  std::optional<int32_t> low;
  std::optional<int32_t> high;

  bool has_channel_constants() const { return multipliers || shifts; }
  bool rescales() const { return multiplier || shift != 0 || has_channel_constants(); }
};

struct Pass {
  const isa::InstructionInfo* instruction = nullptr;
  ir::Lane lane = ir::Lane::I32;    // Of its operation.
  std::vector<InputStage> inputs;   // `a`, `b` and a mask, or fewer. A mask's stage does nothing.
  std::vector<Argument> constants;  // The operands that its pattern binds.
  std::optional<int> table;         // A side input.
  OutputStage output;
  Source result;  // A temporary. The last pass writes the operator's output instead.

  bool has_channel_constants() const { return inputs[0].bias || output.has_channel_constants(); }
};

struct PassList {
  std::vector<Pass> list;
  std::vector<ir::Value> numbers;  // Constants that no stage can hold. They follow the operator's own side inputs.
  int temporaries = 0;
  int64_t temporary_element_bytes = 0;  // Of the widest.
};

PassList select_passes(const isa::Isa& isa, const Limits& limits, const ir::Graph& graph, ir::Operator op);

}  // namespace npu::backend
