// The inputs of an `ethos-u` operator are its payload, the tensors that are its regions 0, 1 and 2, and then its
// operands. Region 1 is the arena itself. Region 2 is a memory of its own, unless it is given the same tensor.
#include "emu/ethos_u/model.h"

#include <set>

#include "isa/ethos_u/operations.h"
#include "isa/lib/payload.h"
#include "support/tflite/container.h"

namespace npu::ethos_u {
namespace {

namespace schema = tflite::schema;
using tflite::element;
using tflite::to_vector;

constexpr int64_t kMaxStoreBytes = int64_t{1} << 28;

enum Input : uint8_t { kPayload, kConstants, kScratch, kFastScratch, kFirstOperand };

// Only a payload whose inputs and outputs have regions of their own sets this symbol.
constexpr std::string_view kSeparateRegions = "ETHOS_U_ADDRESSING";
constexpr size_t kInputRegion = 3;
constexpr size_t kOutputRegion = 4;

bool is_program(const schema::OperatorCode& code) {
  return tflite::builtin(code) == schema::BuiltinOperator::CUSTOM &&
         flatbuffers::GetStringView(code.custom_code()) == kIsa.custom_operator;
}

class Reader {
 public:
  explicit Reader(ByteSpan file) : file_(file) {}

  Model read() && {
    refuse_nested_programs();
    read_plan();
    for (const int32_t index : to_vector(graph_.inputs())) model_.inputs.push_back(port(index));
    for (const int32_t index : to_vector(graph_.outputs())) add_output(index);
    for_each_operator([&](const schema::Operator& op, const schema::OperatorCode& code, const std::string&) {
      is_program(code) ? note_program(op) : note_cpu_operator(op, code);
    });
    for_each_operator([&](const schema::Operator& op, const schema::OperatorCode& code, const std::string& name) {
      if (is_program(code)) add_program(op, name);
    });
    for (Program& program : model_.programs) {
      for (Region& region : program.regions) widen_to_arena(region);
    }
    return std::move(model_);
  }

 private:
  void for_each_operator(const auto& visit) const {
    for (uint32_t position = 0; position < flatbuffers::VectorLength(graph_.operators()); ++position) {
      const schema::Operator& op = *graph_.operators()->Get(position);
      const std::string name = format("operator {}", position);
      with_context(name, [&] { visit(op, code_of(op), name); });
    }
  }

  void refuse_nested_programs() const {
    for (uint32_t i = 1; i < root_.subgraphs()->size(); ++i) {
      const auto* operators = root_.subgraphs()->Get(i)->operators();
      for (uint32_t position = 0; position < flatbuffers::VectorLength(operators); ++position) {
        if (is_program(code_of(*operators->Get(position))))
          fail("subgraph {} has a program for Ethos-U, and only those of the main one can be run", i);
      }
    }
  }

  const schema::OperatorCode& code_of(const schema::Operator& op) const {
    return *element(root_.operator_codes(), op.opcode_index(), "operator code");
  }

  // Three words of header, and then an offset for each tensor; -1 leaves it to the runtime.
  void read_plan() {
    constexpr size_t kHeaderBytes = 12;
    for (uint32_t i = 0; i < flatbuffers::VectorLength(root_.metadata()); ++i) {
      const schema::Metadata& entry = *root_.metadata()->Get(i);
      if (flatbuffers::GetStringView(entry.name()) != "OfflineMemoryAllocation") continue;
      const ByteSpan plan = tflite::stored_bytes(file_, root_, entry.buffer(), "the memory plan");
      plan_ = plan.subspan(std::min(kHeaderBytes, plan.size()));
    }
  }

  void add_output(int32_t index) {
    const Port& output = model_.outputs.emplace_back(port(index));
    wanted_by_host_.insert(index);
    if (const ByteSpan contents = stored(index); std::ssize(contents) == output.type.bytes())
      model_.constant_outputs[output.name].assign(contents.begin(), contents.end());
  }

  void note_program(const schema::Operator& op) {
    for (const int32_t index : to_vector(op.outputs())) ++makers_left_[index];
  }

  void note_cpu_operator(const schema::Operator& op, const schema::OperatorCode& code) {
    for (const int32_t index : to_vector(op.inputs())) wanted_by_host_.insert(index);
    if (const std::string kind = tflite::kind_of(code); std::ranges::count(model_.cpu_operators, kind) == 0)
      model_.cpu_operators.push_back(kind);
  }

  void add_program(const schema::Operator& op, const std::string& name) {
    const std::vector<int32_t> inputs = to_vector(op.inputs());
    if (inputs.size() < kFirstOperand) fail("it lacks the four tensors that every Ethos-U operator starts with");
    const isa::Payload payload = isa::read_payload(stored(inputs[kPayload]));
    const ByteSpan constants = stored(inputs[kConstants]);
    Program& program = model_.programs.emplace_back(Program{name, payload.cpu, payload.code});
    program.regions[0] = {.bytes = std::ssize(constants), .constants = constants.data()};
    program.regions[1] = scratch(inputs[kScratch], Store::Arena);
    program.regions[2] =
        scratch(inputs[kFastScratch], inputs[kFastScratch] == inputs[kScratch] ? Store::Arena : Store::FastScratch);

    const std::span operands = std::span(inputs).subspan(kFirstOperand);
    if (payload.symbols.contains(kSeparateRegions)) return place_apart(program, operands, to_vector(op.outputs()));
    for (const int32_t index : operands) add_operand(program, index);
    for (const int32_t index : to_vector(op.outputs())) {
      if (--makers_left_[index] == 0 && wanted_by_host_.contains(index))
        program.results.push_back(place(index, Store::Arena));
    }
  }

  void add_operand(Program& program, int32_t index) {
    const bool is_variable = declared(index).is_variable();
    if (!stored(index).empty() || (makers_left_.contains(index) && !is_variable) || !placed_.insert(index).second)
      return;
    (is_variable ? model_.variables : program.operands).push_back(place(index, Store::Arena));
  }

  // Each program has its own layout of these two regions, but the plan has only one offset for each tensor.
  void place_apart(Program& program, std::span<const int32_t> operands, std::span<const int32_t> results) {
    const auto place_once = [&](int32_t index, Store store) {
      if (declared(index).is_variable() || !placed_.insert(index).second)
        fail("with separate regions for inputs and outputs, the plan cannot say where '{}' lies", names_[index]);
      return place(index, store);
    };
    for (const int32_t index : operands) program.operands.push_back(place_once(index, Store::Inputs));
    for (const int32_t index : results) program.results.push_back(place_once(index, Store::Outputs));
    program.regions[kInputRegion] = {Store::Inputs, 0, size_of(Store::Inputs)};
    program.regions[kOutputRegion] = {Store::Outputs, 0, size_of(Store::Outputs)};
  }

  Region scratch(int32_t index, Store store) {
    const Shape shape = tflite::to_shape(declared(index).shape());
    if (shape.empty() || shape == Shape{0}) return {};
    const Region region{store, store == Store::Arena ? planned_offset(index) : 0, port(index).type.bytes()};
    reserve(store, region.offset + region.bytes);
    return region;
  }

  // Vela may declare a scratch tensor that ends before some of the tensors in it do.
  void widen_to_arena(Region& region) {
    if (region.bytes > 0 && region.constants == nullptr && region.store == Store::Arena)
      region.bytes = size_of(Store::Arena) - region.offset;
  }

  PlannedTensor place(int32_t index, Store store) {
    PlannedTensor tensor{port(index), store, planned_offset(index)};
    reserve(store, tensor.offset + tensor.port.type.bytes());
    return tensor;
  }

  int64_t planned_offset(int32_t index) const {
    const size_t at = static_cast<size_t>(index) * sizeof(int32_t);
    const int32_t offset = at + sizeof(int32_t) <= plan_.size() ? load<int32_t>(&plan_[at]) : -1;
    if (offset < 0) fail("'{}' has no place in the model's memory plan", names_[index]);
    return offset;
  }

  int64_t& size_of(Store store) { return model_.store_bytes[static_cast<size_t>(store)]; }

  void reserve(Store store, int64_t bytes) {
    if (bytes > kMaxStoreBytes) fail("it needs {} bytes of memory; the limit is {} MiB", bytes, kMaxStoreBytes >> 20);
    size_of(store) = std::max(size_of(store), bytes);
  }

  Port port(int32_t index) const {
    const schema::Tensor& tensor = declared(index);
    const std::optional<ElementType> type = tflite::to_element_type(tensor.type());
    if (!type) fail("'{}' is of {}, which is not supported", names_[index], tflite::type_name(tensor.type()));
    Port result{names_[index], {*type, tflite::to_shape(tensor.shape())}};
    const Shape& shape = result.type.shape;
    if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 1; }) || result.type.bytes() > kMaxTensorBytes)
      fail("'{}' cannot be {}", result.name, to_string(result.type));
    if (const schema::Quantization* grid = tensor.quantization()) {
      const std::vector<float> scales = to_vector(grid->scale());
      const std::vector<int64_t> zero_points = to_vector(grid->zero_point());
      if (scales.size() == 1 && zero_points.size() == 1)
        result.quantization = {scales[0], static_cast<int32_t>(zero_points[0])};
    }
    return result;
  }

  const schema::Tensor& declared(int32_t index) const { return *element(graph_.tensors(), index, "tensor"); }

  ByteSpan stored(int32_t index) const {
    const uint32_t buffer = declared(index).buffer();
    return tflite::stored_bytes(file_, root_, buffer, names_[index]);
  }

  ByteSpan file_;
  const schema::Model& root_ = tflite::verified_model(file_);
  const schema::SubGraph& graph_ = *element(root_.subgraphs(), 0, "subgraph");
  std::vector<std::string> names_ = tflite::unique_names(graph_);
  ByteSpan plan_;
  std::map<int32_t, int> makers_left_;  // For each tensor that programs make. Several may each make a part.
  std::set<int32_t> wanted_by_host_;
  std::set<int32_t> placed_;
  Model model_;
};

}  // namespace

bool is_vela_model(ByteSpan file) {
  if (!tflite::is_model(file)) return false;
  const auto* codes = tflite::verified_model(file).operator_codes();
  return codes != nullptr && std::any_of(codes->begin(), codes->end(), [](auto* code) { return is_program(*code); });
}

Model read_model(ByteSpan file) { return Reader(file).read(); }

}  // namespace npu::ethos_u
