// Each test spoils the digits example in one way, and looks at what the importer makes of it.
#include "codegen/import/import.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "codegen/passes/optimize.h"
#include "codegen/reference/interpreter.h"
#include "support/base/file.h"
#include "support/tflite/schema_generated.h"
#include "tests/harness/testing.h"

namespace npu::testing {
namespace {

namespace schema = tflite::schema;

Bytes digits() {
  const FileContents file = read_file(NPU_DIGITS_MODEL);
  return {file.bytes().begin(), file.bytes().end()};
}

struct EditableModel {
  std::unique_ptr<schema::ModelT> model = schema::UnPackModel(digits().data());
  schema::SubGraphT& graph = *model->subgraphs[0];

  int32_t index(std::string_view name) const {
    return std::ranges::find_if(graph.tensors, [&](const auto& each) { return each->name == name; }) -
           graph.tensors.begin();
  }
  schema::TensorT& tensor(std::string_view name) const { return *graph.tensors.at(index(name)); }
  schema::BufferT& buffer(std::string_view name) const { return *model->buffers[tensor(name).buffer]; }
  schema::OperatorT& maker(std::string_view name) const {
    return **std::ranges::find_if(graph.operators, [&](const auto& op) { return op->outputs[0] == index(name); });
  }

  Bytes serialize() const {
    flatbuffers::FlatBufferBuilder builder;
    schema::FinishModelBuffer(builder, schema::Model::Pack(builder, model.get()));
    return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
  }
};

std::string error_importing(ByteSpan file) {
  return error_of([&] { parse_model(file, "m"); });
}

std::vector<Bytes> run_on_a_ramp(const ir::Graph& graph) {
  Bytes image(64);
  for (size_t i = 0; i < image.size(); ++i) image[i] = 5 * i;
  return reference::interpret(graph, std::array{ByteSpan(image)});
}

// `edit` is a statement about `m`, an EditableModel.
#define CHECK_REFUSED(edit, message)                         \
  do {                                                       \
    const EditableModel m;                                   \
    edit;                                                    \
    CHECK_CONTAINS(error_importing(m.serialize()), message); \
  } while (false)

TEST_CASE("indices must point at something") {
  CHECK_REFUSED(m.model->subgraphs.clear(), "m: error: there is no subgraph 0");
  CHECK_REFUSED(m.maker("pool").inputs = {99}, "AVERAGE_POOL_2D 'pool': there is no tensor 99");
  CHECK_REFUSED(m.maker("pool").inputs = {-1}, "there is no tensor -1");
  CHECK_REFUSED(m.maker("residual").inputs.pop_back(), "ADD 'residual': there is no operand 1");
  CHECK_REFUSED(m.maker("probabilities").outputs.clear(), "there is no result 0");
  CHECK_REFUSED(m.maker("pool").opcode_index = 99, "there is no operator code 99");
  CHECK_REFUSED(m.tensor("logits/bias").buffer = 99, "there is no buffer 99");
  CHECK_REFUSED(m.graph.outputs = {99}, "there is no tensor 99");
  CHECK_REFUSED(m.graph.outputs.clear(), "the model has no outputs");
}

TEST_CASE("each tensor gets one value, before it is read") {
  CHECK_REFUSED(m.maker("residual").inputs[1] = m.index("residual"), "'residual' is read before it has a value");
  CHECK_REFUSED(m.maker("residual").outputs = {m.index("pointwise")}, "'pointwise' is given a value twice");
  CHECK_REFUSED(m.graph.inputs.push_back(m.index("pool")), "'pool' is given a value twice");
  CHECK_REFUSED(m.graph.inputs.push_back(m.index("image")), "'image' is given a value twice");
  CHECK_REFUSED(m.graph.operators.pop_back(), "'probabilities' is read before it has a value");
}

TEST_CASE("shapes must fit together and into memory") {
  CHECK_REFUSED(m.tensor("image").shape[1] = -1, "tensor 'image': the shape [1, -1, 8, 1] has an empty or unknown");
  CHECK_REFUSED(m.tensor("image").shape.assign(4, 1 << 30), "is over the limit of 1024 MiB");
  CHECK_REFUSED(m.tensor("image").shape.assign(9, 1), "a shape has 9 dimensions, and the limit is 8");
  CHECK_REFUSED(m.tensor("image").shape.pop_back(), "'image' is [1, 8, 8], which is not four dimensions");
  CHECK_REFUSED(m.tensor("image").shape[3] = 3, "3 channels and 16 filters do not split into 3 groups");
  CHECK_REFUSED(m.tensor("pool").shape[1] = 5, "declared as [1, 5, 4, 16], but its operands give [1, 4, 4, 16]");
  CHECK_REFUSED(m.tensor("features").shape[1] = 255, "[1, 4, 4, 16] cannot be reshaped to [1, 255]");
  CHECK_REFUSED(m.tensor("logits").shape[0] = 2, "weights of [10, 256] cannot turn [1, 256] into [2, 10]");
  CHECK_REFUSED(m.maker("logits").inputs[2] = m.index("pointwise/bias"), "it has 10 filters, but its bias is i32[16]");
  CHECK_REFUSED(m.buffer("logits/bias").data.pop_back(), "'logits/bias' holds 39 bytes, but i32[10] needs 40");
  CHECK_REFUSED(m.buffer("logits/bias").offset = UINT64_MAX, "lie past the end of the file");
}

TEST_CASE("options must make sense") {
  CHECK_REFUSED(m.maker("pointwise").options.AsConv2DOptions()->stride_w = 0, "its window's stride is 0");
  CHECK_REFUSED(m.maker("convolution").options.AsConv2DOptions()->dilation_h = 60000, "dilated size is 120001");
  CHECK_REFUSED(m.maker("pool").options.AsPool2DOptions()->filter_width = 9, "spans 9 elements, but there are only 8");
  CHECK_REFUSED(m.maker("probabilities").options.AsSoftmaxOptions()->beta = NAN, "its beta is nan");
}

TEST_CASE("quantization must make sense") {
  for (const float scale : {0.0F, -1.0F, NAN, INFINITY}) {
    CHECK_REFUSED(m.tensor("logits").quantization->scale = {scale}, "which is not a positive number");
    CHECK_REFUSED(m.tensor("logits/weights").quantization->scale.assign(10, scale), "which is not a positive number");
  }
  CHECK_REFUSED(m.tensor("logits").quantization->scale = {1e-30F}, "its scales call for multiplying by");
  CHECK_REFUSED(m.tensor("image").quantization->zero_point = {128}, "the zero point 128, which is outside i8");
  CHECK_REFUSED(m.tensor("logits/weights").quantization->scale.pop_back(), "it has 10 filters, but 9 scales");
  CHECK_REFUSED(m.tensor("depthwise/weights").quantization->quantized_dimension = 0, "along dimension 0, not 3");
  CHECK_REFUSED(m.tensor("pool").quantization->zero_point = {0}, "but its result has");
  CHECK_REFUSED(m.tensor("probabilities").quantization->zero_point = {0}, "not 1/256 and -128");
}

TEST_CASE("what is not supported is named") {
  CHECK_REFUSED(m.tensor("logits").type = schema::TensorType::INT16,
                "not supported: FULLY_CONNECTED with INT16 tensors, SOFTMAX with INT16 tensors\n");
  CHECK_REFUSED(m.model->operator_codes[0]->code = schema::BuiltinOperator{9999},
                "not supported: operator code 9999\n");
  CHECK_REFUSED(m.graph.inputs.push_back(m.index("logits/weights")), "weights or a bias that are not constant");
  CHECK_REFUSED(m.tensor("logits/weights").quantization->zero_point[3] = 1, "with per-channel zero points");
  CHECK_REFUSED(m.tensor("image").quantization.reset(), "CONV_2D with tensors that are not quantized");
}

TEST_CASE("an input may be an output, and an output may be listed twice") {
  const EditableModel m;
  m.graph.outputs = {m.index("image"), m.index("logits"), m.index("logits")};
  const std::vector<Bytes> outputs = run_on_a_ramp(optimize(parse_model(m.serialize(), "m")));
  CHECK(outputs[0][7] == 35);
  CHECK(outputs[1].size() == 10);
  CHECK(outputs[1] == outputs[2]);
}

TEST_CASE("contents may follow the FlatBuffer") {
  constexpr size_t kOffset = 1 << 16;
  const EditableModel m;
  schema::BufferT& buffer = m.buffer("logits/weights");
  const Bytes weights = std::exchange(buffer.data, {});
  buffer.offset = kOffset;
  buffer.size = weights.size();
  Bytes file = m.serialize();
  file.resize(kOffset);
  file.insert(file.end(), weights.begin(), weights.end());
  CHECK(run_on_a_ramp(parse_model(file, "m")) == run_on_a_ramp(parse_model(digits(), "m")));
  file.pop_back();
  CHECK_CONTAINS(error_importing(file), "may be truncated");
}

TEST_CASE("a file cut off anywhere in its contents is refused") {
  const Bytes whole = digits();
  constexpr size_t kPadding = 4;  // The file may end in a string's terminator and padding.
  for (size_t size = 0; size + kPadding < whole.size(); ++size) {
    const std::string error = error_importing(Bytes(whole.begin(), whole.begin() + size));
    CHECK_CONTAINS(error, size < 8 ? "this is not a TFLite model" : "truncated or damaged");
  }
}

TEST_CASE("a file with a few wrong bytes is refused, or gives a graph that can be optimised") {
  const Bytes whole = digits();
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    Bytes file = whole;
    for (int i = 0; i < 3; ++i)
      file[random.between(0, std::ssize(file) - 1)] = random.pick<int64_t>({0, 1, 255, random.between(0, 255)});
    ir::Graph graph;
    if (error_of([&] { graph = parse_model(file, "m"); }).empty()) {
      CHECK_NOTHROW(optimize(graph));
    } else {
      ++refused;
    }
  }
  CHECK(refused > 500);
  CHECK(refused < 4500);
}

}  // namespace
}  // namespace npu::testing
