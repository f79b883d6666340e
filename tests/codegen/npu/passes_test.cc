// What the stages of a pass take in, and the layers at the edge of what fits: few passes, and exact results.

#include "codegen/npu/passes.h"

#include "codegen/lower/sums.h"
#include "codegen/passes/optimize.h"
#include "runtime/host/runner.h"
#include "tests/codegen/case_maker.h"
#include "tests/harness/testing.h"

namespace npu::backend {
namespace {

using enum ElementType;
using ir::Lane;
using ir::Opcode;
using lower::Term;
using lower::View;

constexpr int64_t kChannels = 19;

// A graph of one output, with random inputs.
struct Model {
  explicit Model(uint64_t seed = 1) : make{format("model/{}", seed), 0, Random(seed)} {}

  View input(ElementType type, const Shape& shape = {5, kChannels}) { return {make.input({type, shape}), shape}; }
  View constant(ElementType type, const Shape& shape = {kChannels}) { return {make.constant({type, shape}), shape}; }
  View shifts() { return {make.constant({I8, {kChannels}}, {-20, 2}), {kChannels}}; }

  View sums(ElementType type) {
    return multiply_matrices(builder, {input(type)}, {constant(is_float(type) ? type : I8, {kChannels, kChannels})});
  }

  // Checks the NPU's results, and gives the passes that all the layers take.
  size_t run(const View& result) {
    make.output(builder.publish(result, "result"));
    const testing::Case test = std::move(make).finish();
    INFO(test.name);
    const ir::Graph graph = optimize(test.graph);
    const isa::Cpu cpu = isa::find_cpu("");
    Batch outputs = make_outputs(graph.ports(graph.outputs), test.inputs);
    runtime::make_npu_runner(graph, {cpu})->run(test.inputs, outputs);
    CHECK(testing::difference_from_reference(test, outputs) == "");
    size_t passes = 0;
    for (const ir::Operator& op : graph.operators)
      passes += select_passes(*cpu.isa, Limits(*cpu.isa), graph, op).list.size();
    return passes;
  }

  size_t run_map(ElementType type, const auto& formula, const auto&... inputs) {
    return run(builder.map("map", type, formula, inputs...));
  }

  testing::CaseMaker make;
  lower::Builder builder{make.graph, "layer"};
};

Term real(Term x) { return convert(x, Lane::F32); }
Term whole(Term x) { return convert(x, Lane::I32); }

TEST_CASE("bias, an integer rescale, the zero point and a clamp take one pass") {
  const std::tuple<Opcode, ElementType, ElementType> forms[] = {{Opcode::Rescale, I8, I32},
                                                                {Opcode::RescaleOnce, U8, I32},
                                                                {Opcode::RescaleWide, I16, I64},
                                                                {Opcode::RescaleWide, I16, I32}};
  for (const auto& [opcode, type, bias_type] : forms) {
    const auto finish = [rescale = opcode](Term sum, Term bias, lower::Operand multiplier, lower::Operand shift) {
      return clamp(apply(rescale, sum + convert(bias, sum.lane()), multiplier, shift) + 3, 3, 100);
    };
    Model per_channel;
    CHECK(per_channel.run_map(type, finish, per_channel.sums(type), per_channel.constant(bias_type),
                              per_channel.constant(I32), per_channel.shifts()) == 1);
    Model m;
    CHECK(m.run_map(
              type, [&](Term sum, Term bias) { return finish(sum, bias, 1 << 30, -9); }, m.sums(type),
              m.constant(bias_type)) == 1);
  }
}

TEST_CASE("a division by a constant is exact around each tie, and takes one pass") {
  for (const int64_t divisor : {2, 3, 6, 7, 49, 64, 1089, 1764, 65535, 1 << 19}) {
    Model m(divisor);
    const auto divide = [&](Term quotient, Term miss) {
      return apply(Opcode::DivideRounding, quotient * divisor + clamp(miss, -1, 1) + divisor / 2, divisor);
    };
    m.run_map(I32, divide, m.input(I8, {40, kChannels}), m.input(I8, {40, kChannels}));
    Model plain(divisor);
    CHECK(plain.run_map(I16, [&](Term x) { return apply(Opcode::DivideRounding, x, divisor); }, plain.input(I16)) == 1);
  }
}

TEST_CASE("a rescale through floats takes one pass") {
  Model m;
  const auto formula = [](Term sum, Term bias, Term scale) {
    return clamp(whole(real(bias + sum) * scale) - 7, -7, 90);
  };
  CHECK(m.run_map(I8, formula, m.sums(U8), m.constant(I32), m.constant(F32)) == 1);
}

TEST_CASE("a float bias and activation take one pass") {
  for (const ElementType type : {F32, BF16}) {
    Model m;
    CHECK(m.run_map(
              type, [](Term sum, Term bias) { return minimum(maximum(sum + bias, 0), 6); }, m.sums(type),
              m.constant(F32)) == 1);
  }
}

TEST_CASE("dequantizing and quantizing are stages") {
  const auto dequantize = [](Term x) { return real(x - 5) * 0.1F; };
  Model alone;
  CHECK(alone.run_map(F32, dequantize, alone.input(I8)) == 1);
  Model m;
  const auto add = [&](Term a, Term b) { return whole((dequantize(a) + dequantize(b)) * 2.5F) + 1; };
  CHECK(m.run_map(U8, add, m.input(U8), m.input(I8)) == 1);
}

TEST_CASE("a select takes a pass for its mask, and no constants for each channel") {
  const auto leak = [](Term x) { return select(less(x, 0), x * 0.2F, x); };
  Model m;
  CHECK(m.run_map(F32, leak, m.input(F32)) == 2);
  Model scaled;
  CHECK(scaled.run_map(
            F32, [&](Term x, Term scale) { return leak(x) * scale; }, scaled.input(F32), scaled.constant(F32)) == 3);
}

// One step of a kind that some stage takes. `sides` have one value for each channel: an i32, an i64, an f32 and a
// shift.
Term any_step(Random& random, Term x, std::span<const Term> sides) {
  const Term side = sides[random.between(0, 2)];
  const lower::Operand multiplier = random.one_in(2) ? lower::Operand(sides[0]) : random.between(1 << 29, INT32_MAX);
  const lower::Operand shift = random.one_in(2) ? lower::Operand(sides[3]) : random.between(-4, 4);
  switch (random.between(0, 7)) {
    case 0:
      return convert(x, random.pick({Lane::I32, Lane::I64, Lane::F32}));
    case 1:
      return apply(random.pick({Opcode::Add, Opcode::Subtract, Opcode::Multiply}), x, random.between(-3, 3));
    case 2:
      return apply(random.pick({Opcode::Add, Opcode::Multiply}), convert(side, x.lane()), x);
    case 3:
      return real(x) * 0.37F;
    case 4:
      return random.one_in(2) ? clamp(x, -900, 70000) : random.one_in(2) ? minimum(x, 5000) : maximum(-50, x);
    case 5:
      return apply(random.pick({Opcode::ShiftLeft, Opcode::ShiftRightRounding}), whole(x), random.between(0, 3));
    case 6:
      return apply(random.pick({Opcode::Rescale, Opcode::RescaleOnce}), whole(x), multiplier, shift);
    default:
      return apply(Opcode::RescaleWide, convert(x, Lane::I64), multiplier, shift);
  }
}

TEST_CASE("steps that stages take are exact in any order") {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Model m(seed);
    Random& random = m.make.random;
    const auto any_type = [&] { return random.pick({I8, I16, I32, I64, F32, BF16}); };
    const ElementType type = any_type();
    const std::array inputs = {m.constant(I32), m.constant(I64),     m.constant(F32),
                               m.shifts(),      m.input(any_type()), m.input(any_type())};
    m.run(m.builder.map_all("map", type, inputs, [&](std::span<const Term> terms) {
      const auto walk = [&](Term x) {
        for (int64_t steps = random.between(0, 4); steps > 0; --steps) x = any_step(random, x, terms);
        return x;
      };
      const Term a = walk(terms[4]);
      const Term b = convert(walk(terms[5]), a.lane());
      return convert(walk(random.one_in(4) ? select(a, b, a) : a - b), ir::lane_of(type));
    }));
  }
}

TEST_CASE("tables may be larger than the scratchpad") {
  Model m;
  const View large = m.constant(I32, {1 << 17});
  const View small = m.constant(I16, {256});
  const auto formula = [&](Term sum) {
    return look_up(large, look_up(small, sum) + 40000) + look_up(large, sum) + sum;
  };
  m.run_map(I32, formula, m.sums(I8));
}

TEST_CASE("a product may be longer along each axis than an instruction's fields") {
  for (const auto& [rows, depth, columns] : {std::tuple(70001, 2, 3), {2, 70001, 3}, {2, 3, 70001}}) {
    for (const ElementType type : {I8, I16}) {
      Model m;
      const bool is_transposed = type == I8;
      const View weights = m.input(U8, is_transposed ? Shape{columns, depth} : Shape{depth, columns});
      m.run(multiply_matrices(m.builder, {m.input(type, {rows, depth})}, {weights, 3}, is_transposed));
    }
  }
}

}  // namespace
}  // namespace npu::backend
