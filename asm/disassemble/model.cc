#include "asm/disassemble/model.h"

#include <set>

#include "support/base/text.h"
#include "support/tflite/container.h"

namespace npu::disassemble {
namespace {

namespace schema = tflite::schema;
using tflite::element;

std::set<std::string_view> known_custom_operators() {
  std::set<std::string_view> names;
  for (const isa::Cpu& cpu : isa::all_cpus()) names.insert(cpu.isa->custom_operator);
  names.erase("");
  return names;
}

class ProgramFinder {
 public:
  explicit ProgramFinder(ByteSpan file) : file_(file), model_(tflite::verified_model(file)) {}

  std::vector<EmbeddedProgram> find() && {
    for (uint32_t i = 0; i < flatbuffers::VectorLength(model_.subgraphs()); ++i) {
      const schema::SubGraph& subgraph = *model_.subgraphs()->Get(i);
      for (uint32_t position = 0; position < flatbuffers::VectorLength(subgraph.operators()); ++position) {
        const std::string owner = format("operator {}{}", position, i == 0 ? "" : format(" of subgraph {}", i));
        with_context(owner, [&] { visit(subgraph, *subgraph.operators()->Get(position), owner); });
      }
    }
    if (programs_.empty()) {
      fail("the model holds no compiled program: it has no custom operator {}",
           join(carriers_, " or ", [](std::string_view name) { return format("'{}'", name); }));
    }
    return std::move(programs_);
  }

 private:
  void visit(const schema::SubGraph& subgraph, const schema::Operator& op, const std::string& owner) {
    const schema::OperatorCode& code = *element(model_.operator_codes(), op.opcode_index(), "operator code");
    if (tflite::builtin(code) != schema::BuiltinOperator::CUSTOM ||
        !carriers_.contains(flatbuffers::GetStringView(code.custom_code()))) {
      return;
    }
    const schema::Tensor& tensor = *element(subgraph.tensors(), element(op.inputs(), 0, "input"), "tensor");
    const ByteSpan bytes =
        tflite::stored_bytes(file_, model_, tensor.buffer(), flatbuffers::GetStringView(tensor.name()));
    if (seen_.emplace(bytes.data(), bytes.size()).second) programs_.push_back({owner, isa::read_payload(bytes)});
  }

  ByteSpan file_;
  const schema::Model& model_;
  std::set<std::string_view> carriers_ = known_custom_operators();
  std::set<std::pair<const uint8_t*, size_t>> seen_;
  std::vector<EmbeddedProgram> programs_;
};

}  // namespace

bool is_model(ByteSpan file) { return tflite::is_model(file); }

std::vector<EmbeddedProgram> find_programs(ByteSpan file) { return ProgramFinder(file).find(); }

}  // namespace npu::disassemble
