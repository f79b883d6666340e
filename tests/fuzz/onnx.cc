// Gives any bytes to the ONNX importer, and optimises what it takes.
//
// Most changes to the bytes of a protocol buffer only break its framing. So the mutator also makes changes that keep
// the file well formed and leave the model senseless.
#include "codegen/import/import.h"
#include "codegen/import/onnx/schema.pb.h"
#include "codegen/ir/verify.h"
#include "codegen/passes/optimize.h"
#include "support/base/random.h"
#include "tests/fuzz/fuzz.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace npu::onnx {
namespace {

class Mutator {
 public:
  Mutator(proto::Graph& graph, unsigned seed) : graph_(graph), random_(seed) {}

  void run() {
    if (graph_.nodes().empty()) return;
    proto::Node& node = *any(*graph_.mutable_nodes());
    const proto::Node other = *any(*graph_.mutable_nodes());
    switch (random_.between(0, 6)) {
      case 0:
        return node.set_kind(other.kind());
      case 1:
        return change_input(node, other);
      case 2:
        return change_attribute(node, other);
      case 3:
        return change_input_shape();
      case 4:
        return end_at(node);
      default:
        return change_constant();
    }
  }

 private:
  template <typename List>
  auto any(List& list) -> decltype(list.Add()) {
    return list.empty() ? list.Add() : list.Mutable(static_cast<int>(random_.between(0, list.size() - 1)));
  }

  int64_t number() {
    return random_.one_in(4) ? random_.pick<int64_t>({INT64_MIN, INT64_MAX, INT32_MAX, 65535, 65536, -1000})
                             : random_.between(-2, 9);
  }

  void change_list(google::protobuf::RepeatedField<int64_t>& list) {
    const int64_t change = random_.between(0, 5);
    if (change == 0 && !list.empty()) return list.RemoveLast();
    *(change == 1 ? list.Add() : any(list)) = number();
  }

  void change_input(proto::Node& node, const proto::Node& other) {
    std::string& input = random_.one_in(6) ? *node.add_inputs() : *any(*node.mutable_inputs());
    input = other.inputs().empty() ? "" : random_.pick(other.inputs());
  }

  void change_attribute(proto::Node& node, const proto::Node& other) {
    if (node.attributes().empty()) return node.mutable_attributes()->CopyFrom(other.attributes());
    proto::Attribute& attribute = *any(*node.mutable_attributes());
    attribute.set_integer(number());
    attribute.set_real(static_cast<float>(number()));
    change_list(*attribute.mutable_integers());
  }

  void change_input_shape() {
    auto& shape = *any(*graph_.mutable_inputs())->mutable_type()->mutable_tensor()->mutable_shape();
    any(*shape.mutable_dimensions())->set_extent(number());
  }

  void change_constant() {
    proto::Tensor& tensor = *any(*graph_.mutable_initializers());
    std::string& raw = *tensor.mutable_raw();
    if (raw.size() < 8 || random_.one_in(4)) return change_list(*tensor.mutable_dimensions());
    store(reinterpret_cast<uint8_t*>(raw.data()) + 8 * random_.between(0, std::ssize(raw) / 8 - 1), number());
  }

  // Later nodes would mostly refuse what a change makes of this one's result, and so hide it from the passes.
  void end_at(const proto::Node& node) {
    if (node.outputs().empty()) return;
    graph_.clear_outputs();
    graph_.add_outputs()->set_name(node.outputs(0));
    while (&*graph_.nodes().rbegin() != &node) graph_.mutable_nodes()->RemoveLast();
  }

  proto::Graph& graph_;
  Random random_;
};

}  // namespace
}  // namespace npu::onnx

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  npu::onnx::proto::Model model;
  if (seed % 4 == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, max_size);
  npu::onnx::Mutator(*model.mutable_graph(), seed).run();
  return model.SerializeToArray(data, static_cast<int>(max_size)) ? model.ByteSizeLong() : size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace npu;
  ir::Graph graph;
  if (fuzz::accepts([&] { graph = parse_model({data, size}, "no-such-folder/input.onnx"); })) {
    ir::verify(optimize(std::move(graph)));
  }
  return 0;
}
