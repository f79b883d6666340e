// Every sweep, compiled, assembled, linked and emulated under the sanitizer, against the reference.
// `--rand-seed=N` gives other cases.

#include <algorithm>

#include "asm/assemble/assembler.h"
#include "asm/link/linker.h"
#include "codegen/npu/compile.h"
#include "codegen/npu/selection.h"
#include "codegen/passes/optimize.h"
#include "runtime/host/runner.h"
#include "tests/codegen/cases.h"
#include "tests/harness/testing.h"

namespace npu::backend {
namespace {

void check_case(const testing::Case& test, const ir::Graph& graph, const isa::Cpu& cpu) {
  INFO(test.name, " on ", cpu.configuration.name, " with a scratchpad of ", cpu.configuration.scratchpad_bytes);
  Batch outputs = make_outputs(graph.ports(graph.outputs), test.inputs);
  const std::string error =
      testing::error_of([&] { runtime::make_npu_runner(graph, {cpu})->run(test.inputs, outputs); });
  CHECK(error == "");
  if (error.empty()) CHECK(testing::difference_from_reference(test, outputs) == "");
}

void check_sweeps(const isa::Cpu& cpu, bool fuse = true) {
  for (const std::string& name : testing::sweep_names()) {
    for (const testing::Case& test : testing::sweep(name, 1 + doctest::getContextOptions()->rand_seed))
      check_case(test, fuse ? optimize(test.graph) : test.graph, cpu);
  }
}

// Small cases then take the paths of large models: spills, streamed weights, and cores in pieces.
isa::Cpu cramped(int64_t scratchpad_bytes, int64_t accumulator_bytes) {
  isa::Cpu cpu = isa::find_cpu("");
  cpu.configuration.array_size = 8;
  cpu.configuration.scratchpad_bytes = scratchpad_bytes;
  cpu.configuration.accumulator_bytes = accumulator_bytes;
  return cpu;
}

TEST_CASE("the sweeps are exact on every configuration") {
  for (const isa::Cpu& cpu : isa::all_cpus()) {
    if (cpu.isa->has_costs) check_sweeps(cpu);
  }
}

TEST_CASE("the sweeps are exact when nothing is fused") { check_sweeps(isa::find_cpu(""), false); }

TEST_CASE("the sweeps are exact when little fits on the chip") {
  check_sweeps(cramped(8192, 1024));
  check_sweeps(cramped(16384, 16384));
}

TEST_CASE("names stay text in printed assembly, and come back whole in the executable") {
  const ir::Graph graph = optimize(testing::merge(testing::sweep("hostile_names")).graph);
  const isa::Cpu cpu = isa::find_cpu("");
  Diagnostics diagnostics;
  const std::string source = compile_to_assembly(graph, cpu);
  const Bytes object = object::write_elf(assemble::assemble({"model.s", source}, {cpu}, diagnostics).object);
  const Executable executable = parse_executable(link::link_one(object, "model.o"), "model.elf");

  CHECK(std::ranges::equal(executable.inputs, graph.ports(graph.inputs), {}, &PlacedPort::port));
  CHECK(std::ranges::equal(executable.outputs, graph.ports(graph.outputs), {}, &PlacedPort::port));
  for (const ir::Operator& op : graph.operators) {
    CHECK(std::ranges::count(executable.layers, op.name(), &CodeOrigin::text) > 0);
  }
}

// Pulse as the compiler would see it in a fork. The emulator still runs Pulse, so an edit may only take away.
struct Variant {
  Variant() {
    isa.instructions = instructions;
    cpu.isa = &isa;
  }

  isa::InstructionInfo& operator[](std::string_view mnemonic) {
    return instructions[isa.find_instruction(mnemonic)->index];
  }

  void narrow(std::string_view mnemonic, std::string_view operand, Interval range) {
    isa::InstructionInfo& info = (*this)[mnemonic];
    std::vector<isa::OperandInfo>& copy = operands.emplace_back(info.operands.begin(), info.operands.end());
    copy.at(info.find_operand(operand)).field.range = range;
    info.operands = copy;
  }

  isa::Cpu cpu = isa::find_cpu("");
  isa::Isa isa = *cpu.isa;
  std::vector<isa::InstructionInfo> instructions{isa.instructions.begin(), isa.instructions.end()};
  std::vector<std::vector<isa::OperandInfo>> operands;
};

TEST_CASE("the sweeps are exact without the optional features") {
  Variant variant;
  for (const char* mnemonic : {"DWCONV2D", "VREDUCE", "VRELU"}) variant[mnemonic].computes = "";
  check_sweeps(variant.cpu);
}

TEST_CASE("loops are unrolled without the instructions for them") {
  for (const char* mnemonic : {"LOOP", "RING"}) {
    Variant variant;
    variant.cpu.configuration = cramped(8192, 1024).configuration;
    variant[mnemonic].role = isa::Role::None;
    for (const testing::Case& test : testing::sweep("convolution")) {
      const ir::Graph graph = optimize(test.graph);
      CHECK(compile_to_assembly(graph, variant.cpu).find(mnemonic) == std::string::npos);
      check_case(test, graph, variant.cpu);
    }
  }
}

TEST_CASE("the sweeps are exact when fields are narrower") {
  Variant variant;
  for (const char* mnemonic : {"VMOV", "VADD", "VTABLE"}) {
    variant.narrow(mnemonic, "cols", {1, 100});
    variant.narrow(mnemonic, "a_zero", {-8, 7});
    variant.narrow(mnemonic, "a_left", {0, 3});
    variant.narrow(mnemonic, "shift", {-8, 7});
    variant.narrow(mnemonic, "multiplier", {0, 0x60000000});
  }
  variant.narrow("CONV2D", "filters", {1, 63});
  check_sweeps(variant.cpu);
}

TEST_CASE("an operation that no instruction computes is named") {
  Variant variant;
  variant["VCLZ"].computes = "";
  const ir::Graph graph = optimize(testing::sweep("softmax").front().graph);
  CHECK_CONTAINS(testing::error_of([&] { compile_to_assembly(graph, variant.cpu); }),
                 "no instruction of 'pulse' computes 'count_leading_zeros' on i32");
}

TEST_CASE("the largest pattern that fits is selected") {
  using ir::Opcode;
  Variant variant;
  variant["VBN"].computes = "add(a, shift_left(a, a_left))";
  ir::Expression e;
  const ir::NodeId x = e.side(0);
  const ir::NodeId y = e.side(1);
  const auto shifted = [&](ir::NodeId value, int32_t count) {
    return e.apply(Opcode::ShiftLeft, value, e.constant(count));
  };
  const auto match = [&](ir::NodeId id) { return match_patterns(variant.isa, e)[id].value(); };

  const Match swapped = match(e.apply(Opcode::Add, shifted(x, 31), x));
  CHECK(swapped.instruction->mnemonic == "VBN");
  CHECK(swapped.inputs[0] == x);
  CHECK(swapped.numbers.at(0).value == 31);
  CHECK(match(e.apply(Opcode::Add, x, shifted(x, 32))).instruction->mnemonic == "VADD");
  CHECK(match(e.apply(Opcode::Add, x, shifted(y, 1))).instruction->mnemonic == "VADD");
  CHECK(match(e.apply(Opcode::Add, x, e.apply(Opcode::ShiftLeft, x, y))).instruction->mnemonic == "VADD");
  CHECK(match(e.apply(Opcode::Maximum, e.constant(0), x)).instruction->mnemonic == "VRELU");
  CHECK(match(e.apply(Opcode::Maximum, x, e.constant(1))).instruction->mnemonic == "VMAX");
}

}  // namespace
}  // namespace npu::backend
