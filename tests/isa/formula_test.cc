// Costs, defaults and effects, against values worked out by hand from the machine's rates.

#include <algorithm>

#include "tests/harness/testing.h"
#include "tests/isa/build.h"

namespace npu::isa {
namespace {

using testing::NamedOperand;

// With every address operand at zero.
Instruction at_zero(std::string_view mnemonic, std::vector<NamedOperand> operands) {
  for (const OperandInfo& operand : testing::pulse().find_instruction(mnemonic)->operands) {
    if (operand.kind == OperandKind::Indexed && operand.need == Need::Required) operands.push_back({operand.name});
  }
  return testing::build(mnemonic, operands);
}

int64_t cycles(std::string_view mnemonic, const std::vector<NamedOperand>& operands,
               std::string_view cpu = "pulse-256") {
  return cost_of(at_zero(mnemonic, operands), find_cpu(cpu).configuration).cycles;
}

TEST_CASE("each contiguous run of a transfer costs whole beats") {
  CHECK(cycles("DMA_LOAD", {{"bytes", 17}}) == 2);
  CHECK(cycles("DMA_LOAD", {{"bytes", 17}}, "pulse-1k") == 1);
  CHECK(cycles("DMA_LOAD", {{"bytes", 3}, {"rows", 32}}) == 6);
  CHECK(cycles("DMA_LOAD", {{"bytes", 3}, {"rows", 32}, {"dst_stride", 4}}) == 32);
  CHECK(cycles("DMA_STORE", {{"bytes", 3}, {"rows", 6}, {"planes", 5}, {"dst_plane_stride", 100}}) == 10);
}

TEST_CASE("the three dataflows permute a product's cost") {
  const auto product = [](int64_t flow) { return cycles("MATMUL", {{"m", 100}, {"k", 20}, {"n", 8}, {"flow", flow}}); };
  CHECK(product(0) == 2 * 1 * 100);
  CHECK(product(1) == 2 * 7 * 16);
  CHECK(product(2) == 7 * 1 * 20);
}

TEST_CASE("a convolution costs what its matrix product does, and a depthwise one has its own rate") {
  std::vector<NamedOperand> window = {{"channels", 20}, {"height", 9}, {"width", 9},
                                      {"kernel", 3},    {"stride", 2}, {"pad", 1}};
  CHECK(cycles("DWCONV2D", window) == 25 * 2 * 3);
  window.push_back({"filters", 33});
  CHECK(cycles("CONV2D", window) == 12 * 3 * 25);
  CHECK(cost_of(at_zero("CONV2D", window), find_cpu("").configuration).macs == 25 * 180 * 33);
}

TEST_CASE("a vector pass takes N contiguous elements a cycle") {
  CHECK(cycles("VADD", {{"cols", 8}, {"rows", 10}}) == 5);
  CHECK(cycles("VADD", {{"cols", 8}, {"rows", 10}, {"b_stride", 9}}) == 10);
  CHECK(cycles("VADD", {{"cols", 8}, {"rows", 10}, {"a_step", 2}}) == 80);
  CHECK(cycles("VDIV", {{"cols", 33}}) == 12);
  CHECK(cycles("VPOOL",
               {{"reducer", 0}, {"channels", 17}, {"height", 4}, {"width", 4}, {"kernel", 2}, {"stride", 2}}) == 32);
}

TEST_CASE("wider types and slower operations cost more") {
  constexpr int64_t kI16 = 2, kI64 = 4, kF32 = 5, kBf16 = 6;
  for (const auto& [type, factor] : {std::pair(kI16, 2), {kBf16, 2}, {kF32, 8}}) {
    CHECK(cycles("MATMUL", {{"m", 100}, {"k", 20}, {"n", 8}, {"type", type}}) == factor * 200);
    std::vector<NamedOperand> window = {{"channels", 20}, {"height", 5}, {"width", 5}, {"type", type}};
    CHECK(cycles("DWCONV2D", window) == factor * 25 * 2);
    window.push_back({"filters", 3});
    CHECK(cycles("CONV2D", window) == factor * 25 * 2);
  }
  CHECK(cycles("VADD", {{"cols", 33}, {"type", kF32}}) == 3);
  for (const char* mnemonic : {"VQUOT", "VEXP", "VSQRT"}) CHECK(cycles(mnemonic, {{"cols", 33}, {"type", kF32}}) == 12);
  for (const char* operand : {"type", "b_type", "dst_type", "lane", "bias_type"})
    CHECK(cycles("VADD", {{"cols", 33}, {operand, kI64}}) == 6);
  CHECK(cycles("VQUOT", {{"cols", 33}, {"type", kI64}}) == 24);
  CHECK(cycles("VREDUCE", {{"reducer", 0}, {"cols", 32}, {"type", kI64}, {"accumulate", 1}}) == 6);
}

TEST_CASE("an accumulating product also reads its sums") {
  const auto reads_sums = [](int64_t accumulate) {
    const Effects effects = effects_of(at_zero("MATMUL", {{"m", 2}, {"k", 3}, {"n", 4}, {"accumulate", accumulate}}));
    return std::ranges::any_of(effects, [](const Effect& effect) { return effect.operand == 0 && !effect.writes; });
  };
  CHECK(reads_sums(1));
  CHECK_FALSE(reads_sums(0));
}

TEST_CASE("an effect's extent follows negative strides, and an empty one is left out") {
  const Effects effects = effects_of(at_zero("DMA_LOAD", {{"bytes", 4}, {"rows", 3}, {"src_stride", -10}}));
  CHECK(effects.list[0].range.extent() == Interval{-20, 3});
  CHECK(effects_of(at_zero("DMA_LOAD", {{"bytes", 4}, {"rows", 0}})).count == 0);
}

TEST_CASE("an illegal instruction says why") {
  CHECK_CONTAINS(
      testing::error_of([] { at_zero("DWCONV2D", {{"channels", 1}, {"height", 2}, {"width", 2}, {"kernel", 3}}); }),
      "the window is larger than the padded image");
  CHECK_CONTAINS(testing::error_of([] { at_zero("VMOV", {{"cols", 1}, {"shift", 32}}); }),
                 "'shift' must be in the range [-31, 31], not 32");
  CHECK_CONTAINS(testing::error_of([] { at_zero("VMOV", {}); }), "VMOV needs the operand 'cols'");
}

}  // namespace
}  // namespace npu::isa
