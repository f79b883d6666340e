// Holds each kernel in examples/kernels to the reference interpreter's results, and to the speed that the scheduler
// promises, on every configuration.
#include <algorithm>
#include <cmath>

#include "asm/assemble/assembler.h"
#include "asm/link/linker.h"
#include "codegen/lower/movement.h"
#include "codegen/lower/quantized/fixed_point.h"
#include "codegen/lower/quantized/operators.h"
#include "codegen/lower/shapes.h"
#include "codegen/lower/sums.h"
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

namespace quantized = lower::quantized;
using ir::View, lower::Term, quantized::shift_right_rounding;

// What a kernel should compute. Its inputs are the graph's first tensors, as constants.
struct Model {
  ir::Graph graph;
  lower::Builder builder = {graph, "kernel"};
  quantized::Result result;

  View view(ir::TensorId id) const { return lower::whole(graph, id); }
  quantized::Input input(ir::TensorId id) const { return {view(id), graph[id].quantization.value_or(Quantization{})}; }

  View narrow(const View& sums, int bits) {
    return builder.map("narrow", ElementType::I8, [&](Term sum) { return shift_right_rounding(sum, bits); }, sums);
  }

  View convolve(const View& image, const View& weights) {
    return lower::convolve(builder, {image}, {weights}, {{{weights.shape[1]}}, {{weights.shape[2]}}});
  }
};

using Describe = View (*)(Model&);

Bytes expected_output(const emu::Emulator& kernel, const Batch& inputs, Describe describe) {
  Model model{.result = {.quantization = kernel.outputs().front().quantization.value_or(Quantization{})}};
  for (size_t i = 0; i < inputs.arrays.size(); ++i) {
    const Port& port = kernel.inputs()[i];
    model.graph.add({port.name, port.type, port.quantization, std::make_shared<Bytes>(inputs.arrays[i].data)});
  }
  const ir::TensorId output = describe(model).tensor;
  if (model.graph[output].constant) return *model.graph[output].constant;
  model.graph.outputs = {output};
  return reference::interpret(model.graph, std::span<const ByteSpan>()).front();
}

View matmul(Model& model) {
  return model.narrow(lower::multiply_matrices(model.builder, {model.view(0)}, {model.view(1)}, true), 10);
}

View conv_bn_relu(Model& model) {
  const auto row = [&](int64_t index) {
    return lower::slice(model.builder, lower::reshape(model.view(2), {2, -1}), 0, {index});
  };
  const auto formula = [&](Term sum, Term scale, Term shift) {
    return maximum(shift_right_rounding(sum * scale + shift, 14), model.result.quantization.zero_point);
  };
  return model.builder.map("result", ElementType::I8, formula, model.convolve(model.view(0), model.view(1)), row(0),
                           row(1));
}

View depthwise(Model& model) {
  const View weights = lower::transpose(model.builder, lower::reshape(model.view(1), {1, 3, 3, -1}), Shape{3, 1, 2, 0});
  return model.narrow(model.convolve(model.view(0), weights), 8);
}

View add_sigmoid(Model& model) {
  const Quantization scale = model.input(0).quantization;
  const View sum = quantized::add(model.builder, model.input(0), model.input(1), {.quantization = scale});
  return quantized::approximate(
      model.builder, {sum, scale}, [](float x) { return 1 / (1 + std::exp(-x)); }, model.result);
}

View softmax(Model& model) { return quantized::softmax(model.builder, model.input(0), 1, model.result); }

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
