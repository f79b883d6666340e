// Operators that keep something from one sample to the next.
#include "codegen/import/tflite/lstm.h"
#include "codegen/import/tflite/operators.h"
#include "codegen/import/tflite/svdf.h"

namespace npu::tflite {
namespace {

std::vector<View> name_variable(const Call& call) {
  const auto options = call.options<schema::VarHandleOptions>();
  call.handles[call.output()] =
      format("variable {}{}{}", options.container, options.container.empty() ? "" : "/", options.shared_name);
  return {};
}

const std::string& variable_name(const Call& call) {
  const auto found = call.handles.find(call.operand(0));
  if (found == call.handles.end()) fail("'{}' is not a variable's handle", call.tensors.name(call.operand(0)));
  return found->second;
}

View read_variable(const Call& call) {
  const TensorType type = {call.result_type(), call.tensors.shape(call.output())};
  return call.variables.read(variable_name(call),
                             {.type = type, .quantization = call.tensors.quantization(call.output())});
}

std::vector<View> assign_variable(const Call& call) {
  call.variables.write(variable_name(call), call.input(1));
  return {};
}

// The importer has run the subgraph by now.
std::vector<View> call_once(const Call&) { return {}; }

constexpr Entry kOperators[] = {
    {Code::ASSIGN_VARIABLE, assign_variable, kAny, "", 1},
    {Code::CALL_ONCE, call_once, kAny, "Run in the compiler, to give variables their first values", std::nullopt},
    {Code::READ_VARIABLE, read_variable, kAny, "", std::nullopt},
    {Code::SVDF, svdf, only(ElementType::I8) | kFloat, "A quantized memory has 8 or 16 bits"},
    {Code::UNIDIRECTIONAL_SEQUENCE_LSTM, lstm, kSigned | kFloat,
     "Unrolled. As in TFLite Micro: no peepholes, projection, coupled gates or layer normalisation"},
    {Code::VAR_HANDLE, name_variable, kAny, "", std::nullopt},
};

}  // namespace

std::span<const Entry> state_operators() { return kOperators; }

}  // namespace npu::tflite
