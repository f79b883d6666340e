#include "tests/tflite/mutator.h"

#include <cmath>

namespace npu::tflite {
namespace {

class Mutator {
 public:
  Mutator(schema::ModelT& model, Random& random) : model_(model), random_(random) {}

  void run() {
    schema::SubGraphT& graph = any(model_.subgraphs);
    schema::OperatorT& op = any(graph.operators);
    schema::TensorT& tensor = any(graph.tensors);
    switch (random_.between(0, 8)) {
      case 0:
        return change_code();
      case 1:
        return change_list(random_.one_in(4) ? op.outputs : op.inputs);
      case 2:
        return change_list(random_.one_in(2) ? graph.outputs : graph.inputs);
      case 3:
        return change_list(tensor.shape);
      case 4:
        return change_type(tensor);
      case 5:
        return change_quantization(tensor);
      case 6:
        return forget_shapes(graph);
      default:
        return change_constant();
    }
  }

 private:
  template <typename Table>
  Table& any(std::vector<std::unique_ptr<Table>>& tables) {
    if (tables.empty()) tables.push_back(std::make_unique<Table>());
    return *random_.pick(tables);
  }

  int32_t number() {
    return random_.one_in(4) ? random_.pick({INT32_MIN, INT32_MAX, 65535, 65536, -1000}) : random_.between(-2, 9);
  }

  template <typename T>
  void change_list(std::vector<T>& list, T value) {
    const int64_t change = list.empty() ? 0 : random_.between(0, 5);
    if (change == 0) return list.push_back(value);
    if (change == 1) return list.pop_back();
    list[random_.between(0, std::ssize(list) - 1)] = value;
  }

  void change_list(std::vector<int32_t>& list) { change_list(list, number()); }

  void change_code() {
    schema::OperatorCodeT& code = any(model_.operator_codes);
    code.short_code = 0;
    code.code =
        static_cast<schema::BuiltinOperator>(random_.between(0, static_cast<int>(schema::BuiltinOperator::SIGN)));
  }

  void change_type(schema::TensorT& tensor) {
    using enum schema::TensorType;
    tensor.type = random_.pick({FLOAT32, FLOAT16, INT32, UINT8, INT64, BOOL, INT16, INT8, INT4});
    tensor.is_variable = random_.one_in(8);
  }

  void change_quantization(schema::TensorT& tensor) {
    if (!tensor.quantization) tensor.quantization = std::make_unique<schema::QuantizationT>();
    if (random_.one_in(3)) return change_list<int64_t>(tensor.quantization->zero_point, number());
    change_list(tensor.quantization->scale, random_.pick({0.0F, NAN, 1e-45F, 1e-20F, 1e-6F, 1.0F, 1e6F, 3e38F}));
  }

  // A declared shape would mostly refuse what a change makes of a result, and so hide it from the passes.
  static void forget_shapes(schema::SubGraphT& graph) {
    for (const int32_t index : graph.outputs) {
      if (index >= 0 && index < std::ssize(graph.tensors)) graph.tensors[index]->shape.clear();
    }
  }

  void change_constant() {
    Bytes& data = any(model_.buffers).data;
    if (data.size() >= 4) store(&data[4 * random_.between(0, std::ssize(data) / 4 - 1)], number());
  }

  schema::ModelT& model_;
  Random& random_;
};

// A file may name a union's type and leave out its value, which the generated code cannot write again.
void drop_hollow_unions(schema::ModelT& model) {
  const auto drop = [](auto& choice) {
    if (choice.value == nullptr) choice.Reset();
  };
  for (const auto& subgraph : model.subgraphs) {
    for (const auto& op : subgraph->operators) drop(op->options);
    for (const auto& tensor : subgraph->tensors) {
      if (!tensor->sparsity) continue;
      for (const auto& dimension : tensor->sparsity->levels) {
        drop(dimension->segments);
        drop(dimension->indices);
      }
    }
  }
}

}  // namespace

Bytes serialize(const schema::ModelT& model) {
  flatbuffers::FlatBufferBuilder builder;
  schema::FinishModelBuffer(builder, schema::Model::Pack(builder, &model));
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

Bytes mutate(ByteSpan file, Random& random) {
  schema::ModelT model;
  verified_model(file).UnPackTo(&model);
  drop_hollow_unions(model);
  for (int64_t count = random.between(1, 3); count > 0; --count) Mutator(model, random).run();
  return serialize(model);
}

}  // namespace npu::tflite
