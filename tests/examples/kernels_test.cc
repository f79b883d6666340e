// Holds each kernel in examples/kernels to the reference interpreter's results, and to the speed that the scheduler
// promises, on every configuration.
#include <algorithm>
#include <cmath>

#include "asm/assemble/assembler.h"
#include "asm/link/linker.h"
#include "codegen/lower/old_builder.h"
#include "codegen/reference/interpreter.h"
#include "emu/emulator.h"
#include "support/base/file.h"
#include "support/base/random.h"
#include "tests/harness/testing.h"

namespace npu {
namespace {

emu::Emulator load(std::string_view name, const isa::Cpu& cpu, bool overlap) {
  const std::string path = format("{}/{}.s", NPU_KERNELS_DIR, name);
  const FileContents source = read_file(path);
  Diagnostics diagnostics;
  const assemble::Options options{.cpu = cpu, .overlap = overlap};
  const Bytes object = object::write_elf(assemble::assemble({path, source.text()}, options, diagnostics).object);
  return {parse_executable(link::link_one(object, "kernel.o"), "kernel.elf"), "kernel.elf", {}};
}

// Every element lies in the range of an i8.
Batch random_inputs(std::span<const Port> ports) {
  Random random(1);
  Batch inputs = make_outputs(ports, {});
  for (Array& array : inputs.arrays) {
    const int64_t count = element_count(array.type.shape);
    for (int64_t i = 0; i < count; ++i)
      store_element(array.type.element, array.data.data(), i, random.between(-128, 127));
  }
  return inputs;
}

// The graph that a kernel should compute. The kernel's inputs are its first tensors, as constants.
struct Model {
  ir::Graph graph;
  lower::Result result;
  Shape shape;  // Of the result.

  ir::TensorId finish(ir::Operator op) { return lower::OldBuilder(graph, result).finish(std::move(op), shape); }
};

using Describe = ir::TensorId (*)(Model&);

Bytes expected_output(const emu::Emulator& kernel, const Batch& inputs, Describe describe) {
  const Port& output = kernel.outputs().front();
  Model model{.result = {.quantization = output.quantization.value_or(Quantization{})}, .shape = output.type.shape};
  for (size_t i = 0; i < inputs.arrays.size(); ++i) {
    const Port& port = kernel.inputs()[i];
    model.graph.add({port.name, port.type, port.quantization.value_or(Quantization{}),
                     std::make_shared<Bytes>(inputs.arrays[i].data)});
  }
  model.graph.outputs = {describe(model)};
  return reference::interpret(model.graph, std::span<const ByteSpan>()).front();
}

// Of an image, or of a matrix as one row of pixels.
ir::Operator contraction(const ir::View& input, const ir::View& weights, const Shape& shape) {
  return lower::start_core(ir::Contraction{.input = input,
                                           .weights = weights,
                                           .rows = {weights.shape[1]},
                                           .columns = {weights.shape[2]},
                                           .groups = input.shape[3] / weights.shape[3]},
                           shape);
}

ir::NodeId shift_right(ir::Operator& op, ir::NodeId x, int bits) {
  return lower::apply_constant(op, ir::Opcode::ShiftRightRounding, x, bits);
}

ir::TensorId matmul(Model& model) {
  const int64_t rows = model.shape[0];
  const int64_t columns = model.shape[1];
  const int64_t depth = model.graph[0].type.shape[1];
  ir::Operator op = contraction({0, {1, 1, rows, depth}}, {1, {columns, 1, 1, depth}}, {1, 1, rows, columns});
  shift_right(op, op.expression.result(), 10);
  return model.finish(std::move(op));
}

ir::TensorId conv_bn_relu(Model& model) {
  ir::Operator op = contraction(lower::whole(model.graph, 0), lower::whole(model.graph, 1), model.shape);
  const Bytes norm = *model.graph[2].constant;
  const auto apply_row = [&](ir::Opcode opcode, size_t row) {
    const auto first = norm.begin() + row * norm.size() / 2;
    const TensorType type{ElementType::I32, {1, 1, 1, model.shape[3]}};
    const ir::TensorId id =
        model.graph.add({"row", type, std::nullopt, std::make_shared<Bytes>(first, first + norm.size() / 2)});
    const ir::NodeId x = op.expression.result();
    return op.expression.apply(opcode, x, lower::read_side(op, lower::whole(model.graph, id)));
  };
  apply_row(ir::Opcode::Multiply, 0);
  shift_right(op, apply_row(ir::Opcode::Add, 1), 14);
  model.result.activation = lower::Activation::Relu;
  return model.finish(std::move(op));
}

ir::TensorId depthwise(Model& model) {
  const int64_t channels = model.shape[3];
  const Bytes& by_tap = *model.graph[1].constant;
  auto by_channel = std::make_shared<Bytes>(by_tap.size());
  for (size_t i = 0; i < by_tap.size(); ++i) (*by_channel)[i] = by_tap[i % 9 * channels + i / 9];
  const ir::TensorId weights =
      model.graph.add({"weights", {ElementType::I8, {channels, 3, 3, 1}}, std::nullopt, by_channel});
  ir::Operator op = contraction(lower::whole(model.graph, 0), lower::whole(model.graph, weights), model.shape);
  shift_right(op, op.expression.result(), 8);
  return model.finish(std::move(op));
}

ir::TensorId add_sigmoid(Model& model) {
  const Quantization from = model.graph[0].quantization.value_or(Quantization{});
  const Quantization to = model.result.quantization;
  std::vector<int32_t> entries;
  for (int x = -128; x < 128; ++x) {
    const double sigmoid = 1 / (1 + std::exp(-x * double{from.scale}));
    entries.push_back(std::min<int32_t>(std::lround(sigmoid / to.scale) + to.zero_point, 127));
  }
  ir::Operator op = lower::start_map(lower::whole(model.graph, lower::add(model.graph, 0, 1, {.quantization = from})));
  const ir::NodeId index = lower::apply_constant(op, ir::Opcode::Add, op.expression.result(), 128);
  op.sides.push_back(
      lower::OldBuilder(model.graph, model.result).constant("sigmoid", {ElementType::I8, {256}}, entries));
  op.expression.table(1, index);
  return model.finish(std::move(op));
}

ir::TensorId softmax(Model& model) { return lower::softmax(model.graph, 0, 1, model.result); }

struct Timing {
  double cycles = 0;
  double bus = 0;
  double compute = 0;  // Of the busier engine.
};

Timing run(emu::Emulator& kernel, const Batch& inputs, const Bytes& expected) {
  Batch outputs = make_outputs(kernel.outputs(), inputs);
  const emu::Statistics statistics = kernel.run(inputs, outputs);
  CHECK((outputs.arrays.front().data == expected));
  Timing timing{static_cast<double>(statistics.cycles)};
  for (const auto& [name, busy_cycles] : statistics.engines) {
    const auto busy = static_cast<double>(busy_cycles);
    if (name == "load" || name == "store") {
      timing.bus += busy;
    } else {
      timing.compute = std::max(timing.compute, busy);
    }
  }
  return timing;
}

enum class Balance { Even, Uneven };

void check_kernel(std::string_view name, Describe describe, Balance balance = Balance::Uneven) {
  for (const char* configuration : {"pulse-256", "pulse-1k", "pulse-4k"}) {
    const isa::Cpu cpu = isa::find_cpu(configuration);
    INFO(name, " on ", cpu.configuration.name);
    emu::Emulator scheduled = load(name, cpu, true);
    emu::Emulator serial = load(name, cpu, false);
    const Batch inputs = random_inputs(scheduled.inputs());
    const Bytes expected = expected_output(scheduled, inputs, describe);
    const Timing fast = run(scheduled, inputs, expected);
    const Timing slow = run(serial, inputs, expected);

    const double busiest = std::max(fast.bus, fast.compute);
    MESSAGE(format("{:.3f} times the busiest engine; {:.2f} times as fast as -O0", fast.cycles / busiest,
                   slow.cycles / fast.cycles));
    CHECK(fast.cycles <= 1.08 * busiest);
    if (balance == Balance::Even) {
      CHECK(std::min(fast.bus, fast.compute) >= 0.9 * busiest);
      CHECK(slow.cycles >= 1.9 * fast.cycles);
    }
  }
}

TEST_CASE("weight-stationary matmul") { check_kernel("matmul_ws", matmul, Balance::Even); }
TEST_CASE("input-stationary matmul") { check_kernel("matmul_is", matmul); }
TEST_CASE("output-stationary matmul") { check_kernel("matmul_os", matmul); }
TEST_CASE("convolution, batch normalisation and ReLU") { check_kernel("conv_bn_relu", conv_bn_relu); }

TEST_CASE("the unfused layer gives the same results") {
  emu::Emulator kernel = load("conv_bn_relu_unfused", isa::find_cpu(""), true);
  const Batch inputs = random_inputs(kernel.inputs());
  run(kernel, inputs, expected_output(kernel, inputs, conv_bn_relu));
}

TEST_CASE("depthwise convolution") { check_kernel("depthwise", depthwise); }
TEST_CASE("add and sigmoid") { check_kernel("add_sigmoid", add_sigmoid); }
TEST_CASE("softmax") { check_kernel("softmax", softmax); }

}  // namespace
}  // namespace npu
