#include "codegen/highway/builder.h"

#include "codegen/highway/kernels/layout.h"
#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::highway {

std::string_view stored_type(ElementType type) {
  if (byte_size(type) == 1) return "uint8_t";
  return type == ElementType::I16 ? "int16_t" : "int32_t";
}

int32_t stored_offset(ElementType type) { return type == ElementType::I8 ? -128 : 0; }

void Builder::start_step(std::string_view comment) {
  ++step_;
  append(calls_, "\n  // {}\n", comment);
}

std::string Builder::tensor(ir::TensorId id) {
  const ir::Tensor& tensor = graph_[id];
  if (tensor.constant) {
    if (!constant_tensors_.contains(id)) constant_tensors_[id] = add_constant_tensor(tensor);
    return constant_tensors_[id];
  }
  if (!tensor_buffers_.contains(id)) tensor_buffers_[id] = add_buffer(format("tensor{}", id), tensor.type);
  const size_t buffer = tensor_buffers_[id];
  blocks_[buffer].steps.max = step_;
  return buffers_[buffer].name;
}

std::string Builder::scratch(const TensorType& type) {
  return buffers_[add_buffer(format("scratch{}", buffers_.size()), type)].name;
}

std::string Builder::expression_type(const std::string& members) {
  const auto [entry, is_new] = expression_names_.emplace(members, format("Expression{}", expression_names_.size()));
  if (is_new) append(expressions_, "struct {} {{\n{}}};\n\n", entry->second, members);
  return entry->second;
}

void Builder::call(std::string_view kernel, const std::vector<std::string>& arguments) {
  constexpr size_t kLongestLine = 100;
  const std::string on_one_line = join(arguments, ", ");
  const bool fits = kernel.size() + on_one_line.size() <= kLongestLine;
  append(calls_, "  {}({});\n", kernel, fits ? on_one_line : "\n      " + join(arguments, ",\n      "));
}

Program Builder::finish() && {
  const plan::Placement placement = plan::place_blocks(blocks_, kAlignment);
  std::string source = std::move(expressions_);
  source +=
      "void run(const uint8_t* constants, uint8_t* arena, const void* const* inputs, void* const* outputs,\n"
      "         void (*show)(void*, int, const void*), void* context) {\n";
  for (size_t i = 0; i < buffers_.size(); ++i) {
    append(source, "  auto* const {} = reinterpret_cast<{}*>(arena + {});\n", buffers_[i].name,
           stored_type(buffers_[i].element), placement.offsets[i]);
  }
  append(source, "{}}}\n", calls_);
  constants_.resize(constants_.size() + kSlackBytes);  // Constants are only read, so each is slack for those before it.
  return {std::move(source), std::move(constants_), placement.bytes};
}

std::string Builder::add_constant(std::string_view type, ByteSpan bytes) {
  const int64_t offset = round_up(std::ssize(constants_), kAlignment);
  constants_.resize(offset);
  constants_.insert(constants_.end(), bytes.begin(), bytes.end());
  return format("as<{}>(constants + {})", type, offset);
}

std::string Builder::add_constant_tensor(const ir::Tensor& tensor) {
  Bytes stored = *tensor.constant;
  for (uint8_t& byte : stored) byte -= stored_offset(tensor.type.element);
  return table(stored_type(tensor.type.element), stored);
}

size_t Builder::add_buffer(std::string name, const TensorType& type) {
  buffers_.push_back({std::move(name), type.element});
  blocks_.push_back({type.bytes() + kSlackBytes, {step_, step_}});
  return buffers_.size() - 1;
}

}  // namespace npu::highway
