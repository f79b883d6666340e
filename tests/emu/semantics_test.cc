// Random legal instructions, each run by the emulator and by the manual's words put into plain loops. The two must
// leave the same memory and touch the same bytes, and those must lie inside the description's effects.
#include "emu/pulse/semantics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "codegen/ir/graph.h"
#include "emu/kernels/kernels.h"
#include "emu/machine/fault.h"
#include "isa/lib/syntax.h"
#include "support/arithmetic/scalar.h"
#include "tests/harness/testing.h"

namespace npu::emu {
namespace {

using ir::Lane;
using ir::Opcode;
using testing::Random;

constexpr SpaceId kScratchpad = 1;
constexpr SpaceId kAccumulator = 2;
constexpr int64_t kMemoryBytes = 8192;
constexpr std::array<int64_t, 3> kOrigins = {0x4000000, 0, 0x2000000};  // By space.
constexpr int64_t kI8 = 0, kU8 = 1, kI16 = 2, kI32 = 3, kI64 = 4, kF32 = 5;
constexpr int64_t kTwice = 0, kOnce = 1, kWide = 2, kFloat = 3;

using Memories = std::array<Bytes, 3>;
using Touches = std::set<std::pair<bool, int64_t>>;  // Whether it is a write, and the address.

// Pulse numbers its types as tensors do.
int64_t size_of(int64_t type) { return byte_size(static_cast<ElementType>(type)); }
Lane lane_of(int64_t type) { return ir::lane_of(static_cast<ElementType>(type)); }

struct Number {
  ir::Value value = 0;
  Lane lane = Lane::I32;

  Number in(Lane other) const { return {ir::convert(value, lane, other), other}; }
};

// In the lane of `x`.
Number compute(Opcode opcode, Number x, Number y = {}) {
  return {ir::compute(opcode, x.lane, x.value, y.in(x.lane).value), x.lane};
}

template <typename Visit>
void for_each_index(int64_t outer, int64_t middle, int64_t inner, const Visit& visit) {
  for (int64_t i = 0; i < outer * middle * inner; ++i) visit(i / inner / middle, i / inner % middle, i % inner);
}

class Reference {
 public:
  Reference(const isa::Instruction& instruction, const Memories& memories)
      : after(memories), instruction_(instruction), before_(memories) {
    const std::string_view name = instruction.info->mnemonic;
    if (name.starts_with("DMA")) {
      transfer();
    } else if (name == "LW") {
      read(at("src"), kI32);
    } else if (name == "MATMUL") {
      matmul();
    } else if (name == "CONV2D" || name == "DWCONV2D") {
      convolve(name == "DWCONV2D");
    } else if (name == "VPOOL") {
      pool();
    } else if (name == "VREDUCE") {
      reduce();
    } else {
      elementwise(name);
    }
  }

  Memories after;
  Touches touches;

 private:
  int64_t at(const std::string& operand) const { return instruction_.values[instruction_.info->find_operand(operand)]; }
  bool has(const std::string& operand) const {
    const int index = instruction_.info->find_operand(operand);
    return index >= 0 && instruction_.is_given(index);
  }

  static SpaceId space_of(int64_t address) { return address >= kOrigins[0] ? 0 : address >= kOrigins[2] ? 2 : 1; }

  Number read(int64_t address, int64_t type) {
    for (int64_t i = 0; i < size_of(type); ++i) touches.insert({false, address + i});
    const uint8_t* bytes = &before_[space_of(address)].at(address - kOrigins[space_of(address)]);
    return {ir::load_value(static_cast<ElementType>(type), bytes, 0), lane_of(type)};
  }

  void write(int64_t address, int64_t type, Number x) {
    for (int64_t i = 0; i < size_of(type); ++i) touches.insert({true, address + i});
    x = x.in(lane_of(type));
    if (x.lane == Lane::F32 && scalar::f32::is_nan(ir::to_float(x.value))) x.value = 0x7fc00000;
    uint8_t* bytes = &after[space_of(address)].at(address - kOrigins[space_of(address)]);
    ir::store_value(static_cast<ElementType>(type), bytes, 0, x.value);
  }

  void transfer() {
    for_each_index(at("blocks"), at("planes"), at("rows"), [&](int64_t block, int64_t plane, int64_t row) {
      const auto run = [&](const std::string& side) {
        return at(side) + block * at(side + "_block_stride") + plane * at(side + "_plane_stride") +
               row * at(side + "_stride");
      };
      for (int64_t i = 0; i < at("bytes"); ++i) {
        write(run("dst") + i, kU8,
              has("pattern") ? Number{at("pattern") >> (i % 4 * 8) & 0xff} : read(run("src") + i, kU8));
      }
    });
  }

  // Where an activation and its weight lie. Padding has no activation.
  using Factors = std::vector<std::pair<std::optional<int64_t>, int64_t>>;

  void put_sum(int64_t row, int64_t column, const Factors& factors) {
    const int64_t type = at("type") == kI16 ? kI64 : at("type") >= kF32 ? kF32 : kI32;
    const int64_t address = at("dst") + row * at("dst_stride") + column * size_of(type);
    Number sum = at("accumulate") != 0 ? read(address, type) : Number{0, lane_of(type)};
    for (const auto& [activation, weight] : factors) {
      const int64_t x = activation ? read(*activation, at("type")).value - at("zero") : 0;
      const int64_t w = read(weight, at("weight_type")).value - at("weight_zero");
      sum.value = type == kF32 ? ir::from_float(std::fma(ir::to_float(x), ir::to_float(w), ir::to_float(sum.value)))
                               : compute(Opcode::Add, sum, {x * w}).value;
    }
    write(address, type, sum);
  }

  void matmul() {
    const int64_t size = size_of(at("weight_type"));
    for_each_index(1, at("m"), at("n"), [&](int64_t, int64_t row, int64_t column) {
      Factors factors;
      for (int64_t k = 0; k < at("k"); ++k) {
        const int64_t weight =
            at("transposed") != 0 ? column * at("weight_stride") + k * size : k * at("weight_stride") + column * size;
        factors.emplace_back(at("src") + row * at("src_stride") + k * size_of(at("type")), at("weights") + weight);
      }
      put_sum(row, column, factors);
    });
  }

  // Calls `visit(pixel, taps)` for each window, where `taps` maps those that miss the padding to their addresses.
  template <typename Visit>
  void for_each_window(const Visit& visit) {
    int64_t pixel = 0;
    const int64_t last_top = at("height") + at("pad_bottom") - 1 - (at("kernel") - 1) * at("dilation");
    const int64_t last_left = at("width") + at("pad_right") - 1 - (at("kernel_w") - 1) * at("dilation_w");
    for (int64_t top = -at("pad"); top <= last_top; top += at("stride")) {
      for (int64_t left = -at("pad_left"); left <= last_left; left += at("stride_w")) {
        std::map<int64_t, int64_t> taps;
        for_each_index(1, at("kernel"), at("kernel_w"), [&](int64_t, int64_t i, int64_t j) {
          const int64_t y = top + i * at("dilation");
          const int64_t x = left + j * at("dilation_w");
          if (y < 0 || y >= at("height") || x < 0 || x >= at("width")) return;
          taps[i * at("kernel_w") + j] = at("src") + y * at("row_stride") + x * at("pixel_stride");
        });
        visit(pixel++, taps);
      }
    }
  }

  void convolve(bool is_depthwise) {
    const int64_t channels = at("channels");
    const int64_t depth = at("kernel") * at("kernel_w") * channels;
    for_each_window([&](int64_t pixel, const std::map<int64_t, int64_t>& taps) {
      for (int64_t column = 0; column < at(is_depthwise ? "channels" : "filters"); ++column) {
        Factors factors;
        for (int64_t k = is_depthwise ? column : 0; k < depth; k += is_depthwise ? channels : 1) {
          const auto tap = taps.find(k / channels);
          factors.emplace_back(
              tap == taps.end() ? std::nullopt : std::optional(tap->second + k % channels * size_of(at("type"))),
              at("weights") + (is_depthwise ? k : column * depth + k) * size_of(at("weight_type")));
        }
        put_sum(pixel, column, factors);
      }
    });
  }

  int64_t element(const std::string& tensor, int64_t plane, int64_t row, int64_t column) const {
    return at(tensor) + plane * at(tensor + "_plane_stride") + row * at(tensor + "_stride") +
           column * at(tensor + "_step");
  }

  Number of_column(const std::string& list, int64_t type, int64_t column) {
    return read(at(list) + column * size_of(type), type);
  }

  Number as_float(const std::string& operand) const { return {static_cast<uint32_t>(at(operand)), Lane::F32}; }

  Number input(const std::string& tensor, int64_t plane, int64_t row, int64_t column) {
    const Lane lane = lane_of(at("lane"));
    Number x = read(element(tensor, plane, row, column), at(tensor == "a" ? "type" : "b_type"));
    if (tensor == "a" && has("bias")) x = compute(Opcode::Add, x, of_column("bias", at("bias_type"), column));
    x = compute(Opcode::Subtract, x, {at(tensor + "_zero")});
    const std::string multiplier = tensor + "_multiplier";
    if (lane == Lane::F32)
      return has(multiplier) ? compute(Opcode::Multiply, x.in(lane), as_float(multiplier)) : x.in(lane);
    if (at(tensor + "_left") != 0) x = compute(Opcode::ShiftLeft, x.in(Lane::I32), {at(tensor + "_left")});
    if (has(multiplier)) x = compute(Opcode::MultiplyHigh, x.in(Lane::I32), {at(multiplier)});
    if (at(tensor + "_right") != 0) x = compute(Opcode::ShiftRightRounding, x.in(Lane::I32), {at(tensor + "_right")});
    return x.in(lane);
  }

  Number rescale(int64_t column, Number x) {
    const int64_t rounding = at("rounding");
    const int64_t shift = has("shifts") ? of_column("shifts", kI8, column).value : at("shift");
    if (!has("multipliers") && !has("multiplier")) {
      if (rounding != kTwice || (!has("shifts") && shift == 0)) return x;
      return compute(shift > 0 ? Opcode::ShiftLeft : Opcode::ShiftRightRounding, x.in(Lane::I32), {std::abs(shift)});
    }
    const int64_t multiplier = has("multipliers") ? of_column("multipliers", kI32, column).value : at("multiplier");
    if (rounding == kFloat)
      return compute(Opcode::Multiply, x.in(Lane::F32), {static_cast<uint32_t>(multiplier), Lane::F32});
    if (rounding == kWide) return {scalar::rescale_wide(x.in(Lane::I64).value, multiplier, shift)};
    return {(rounding == kOnce ? scalar::rescale_once : scalar::rescale)(x.in(Lane::I32).value, multiplier, shift)};
  }

  void output(int64_t address, int64_t column, Number x) {
    x = rescale(column, x).in(lane_of(at("dst_type")));
    if (at("dst_zero") != 0) x = compute(Opcode::Add, x, {at("dst_zero")});
    if (x.lane != Lane::I64) {
      x = compute(Opcode::Maximum, x, x.lane == Lane::F32 ? as_float("low") : Number{at("low")});
      x = compute(Opcode::Minimum, x, x.lane == Lane::F32 ? as_float("high") : Number{at("high")});
    }
    write(address, at("dst_type"), x);
  }

  void elementwise(std::string_view name) {
    const std::map<std::string_view, Opcode> opcodes = {{"VRELU", Opcode::Maximum},
                                                        {"VCLZ", Opcode::CountLeadingZeros},
                                                        {"VFLOOR", Opcode::Floor},
                                                        {"VROUND", Opcode::Round},
                                                        {"VEXP", Opcode::Exp},
                                                        {"VSQRT", Opcode::Sqrt},
                                                        {"VADD", Opcode::Add},
                                                        {"VSUB", Opcode::Subtract},
                                                        {"VMUL", Opcode::Multiply},
                                                        {"VMULH", Opcode::MultiplyHigh},
                                                        {"VMIN", Opcode::Minimum},
                                                        {"VMAX", Opcode::Maximum},
                                                        {"VLT", Opcode::Less},
                                                        {"VEQ", Opcode::Equal},
                                                        {"VQUOT", Opcode::Divide},
                                                        {"VDIV", Opcode::DivideRounding},
                                                        {"VSHL", Opcode::ShiftLeft},
                                                        {"VSHLS", Opcode::ShiftLeftSaturating},
                                                        {"VSHR", Opcode::ShiftRightRounding},
                                                        {"VSRA", Opcode::ShiftRight}};
    std::vector<Number> table;
    while (name == "VTABLE" && std::ssize(table) < at("entries"))
      table.push_back(of_column("table", at("table_type"), std::ssize(table)));
    for_each_index(at("planes"), at("rows"), at("cols"), [&](int64_t plane, int64_t row, int64_t column) {
      Number x = input("a", plane, row, column);
      const Number b = has("b") ? input("b", plane, row, column) : Number{};
      if (name == "VSEL") {
        x = read(element("mask", plane, row, column), kI8).value != 0 ? x : b;
      } else if (name == "VBN") {
        x = compute(Opcode::Multiply, x, of_column("scale", at("lane"), column));
        x = compute(Opcode::Add, x, of_column("offset", at("lane"), column));
      } else if (name == "VTABLE") {
        x = table[std::clamp<int64_t>(x.value, 0, at("entries") - 1)];
      } else if (name != "VMOV") {
        x = compute(opcodes.at(name), x, b);
      }
      output(element("dst", plane, row, column), column, x);
    });
  }

  void fold(int64_t address, int64_t column, const std::vector<Number>& values) {
    const auto reducer = static_cast<ir::Reducer>(at("reducer"));
    const Lane lane = lane_of(at("lane"));
    Number result =
        at("accumulate") != 0 ? read(address, at("dst_type")).in(lane) : Number{neutral_value(reducer, lane), lane};
    for (const Number x : values) result = compute(opcode_of(reducer), result, x);
    output(address, column, result);
  }

  void reduce() {
    for_each_index(1, at("planes"), at("rows"), [&](int64_t, int64_t plane, int64_t row) {
      std::vector<Number> values(at("cols"));
      for (int64_t column = 0; column < at("cols"); ++column) values[column] = input("a", plane, row, column);
      fold(at("dst") + plane * at("dst_plane_stride") + row * at("dst_stride"), 0, values);
    });
  }

  void pool() {
    for_each_window([&](int64_t pixel, const std::map<int64_t, int64_t>& taps) {
      for (int64_t c = 0; c < at("channels"); ++c) {
        std::vector<Number> values;
        values.reserve(taps.size());
        for (const auto& [tap, address] : taps) values.push_back(read(address + c * size_of(at("type")), at("type")));
        fold(at("dst") + pixel * at("dst_stride") + c * size_of(at("dst_type")), c, values);
      }
    });
  }

  const isa::Instruction& instruction_;
  const Memories& before_;
};

float random_float(Random& random) {
  if (random.one_in(50))
    return std::bit_cast<float>(random.pick({0x7f800000U, 0xff800000U, 0xffc00001U, 0x80000000U, 1U}));
  return static_cast<float>(random.between(-5000, 5000)) / random.pick({2.0F, 1000.0F});
}

// Addresses crowd together so that operands often overlap, and strides may be zero or negative.
int64_t random_value(const isa::OperandInfo& operand, Random& random) {
  const std::string_view name = operand.name;
  const Interval range = operand.field.range;
  if (!operand.enumerators.empty())
    return operand.enumerators[random.between(0, std::ssize(operand.enumerators) - 1)].value;
  if (!operand.spaces().empty()) {
    SpaceId space = 0;
    while (!operand.spaces().contains(space = random.between(0, 2))) continue;
    return kOrigins[space] + kMemoryBytes / 2 +
           (random.one_in(20) ? 1 : random.pick({4, 8, 8, 8})) * random.between(-20, 20);
  }
  if (name.ends_with("_stride") || name.ends_with("_step"))
    return random.pick({1, 4, 4, 8, 8, 8, 8}) * random.between(-6, 12);
  if (range.max > 0xffff && range.min < 0 && random.one_in(2)) return std::bit_cast<int32_t>(random_float(random));
  if (name == "cols" && random.one_in(30)) return random.between(400, 600);  // Around what the emulator takes at once.
  if (range.max > 0xffff && (range.min < 0 || name == "pattern"))
    return random.between(range.min, range.max) >> random.between(0, 31);
  if (range.min < 0) return random.between(range.min, range.max) / random.pick({1, 8});
  const bool is_long = name == "cols" || name == "bytes" || name == "k" || name == "n" || name == "entries";
  const bool is_middling = name == "height" || name == "width" || name == "channels" || name == "filters";
  return random.between(range.min, std::min<int64_t>(range.max, is_long ? 35 : is_middling ? 9 : 3));
}

std::optional<isa::Instruction> random_instruction(const isa::InstructionInfo& info, Random& random) {
  isa::Instruction instruction(info);
  const int64_t rarity = random.between(2, 6);
  for (int i = 0; i < std::ssize(info.operands); ++i) {
    if (info.operands[i].need == isa::Need::Required || random.one_in(rarity)) {
      instruction.give(i, random_value(info.operands[i], random));
    }
  }
  return isa::complete(instruction) ? std::nullopt : std::optional(instruction);
}

// All that the description lets the instruction touch; nothing if that is misaligned, or out of range.
std::optional<Touches> allowed_touches(const isa::Instruction& instruction) {
  Touches allowed;
  for (const isa::Effect& effect : effects_of(instruction)) {
    const int64_t base = instruction.values[effect.operand];
    const auto& [inner, middle, outer] = effect.range.repeats;
    bool is_legal = true;
    for_each_index(outer.count, middle.count, inner.count, [&](int64_t k, int64_t j, int64_t i) {
      const int64_t run = base + k * outer.stride + j * middle.stride + i * inner.stride;
      const int64_t offset = run - base / 0x1000000 * 0x1000000;
      is_legal = is_legal && run % effect.alignment == 0 && offset >= 0 && offset + effect.range.bytes <= kMemoryBytes;
      for (int64_t byte = 0; byte < effect.range.bytes; ++byte) allowed.insert({effect.writes, run + byte});
    });
    if (!is_legal) return std::nullopt;
  }
  return allowed;
}

class Bench {
 public:
  explicit Bench(Random& random) {
    cpu_.configuration.scratchpad_bytes = cpu_.configuration.accumulator_bytes = kMemoryBytes;
    machine_.emplace(executable_, cpu_).memory.start_sample();
    for (Bytes& bytes : integers_) {
      while (std::ssize(bytes) < kMemoryBytes)
        bytes.push_back(random.one_in(3) ? random.between(0, 255) : random.between(-3, 3));
    }
    for (Bytes& bytes : floats_) {
      while (std::ssize(bytes) < kMemoryBytes) push(bytes, random_float(random));
    }
  }

  // What the memories hold before the instruction.
  const Memories& contents(const isa::Instruction& instruction) const {
    const int type = instruction.info->find_operand("type");
    return type >= 0 && lane_of(instruction.values[type]) == Lane::F32 ? floats_ : integers_;
  }

  // The memories that it leaves, and the bytes that it touches.
  std::pair<Memories, Touches> run(const isa::Instruction& instruction) {
    for (const SpaceId space : {kGlobalSpace, kScratchpad, kAccumulator})
      std::memcpy(whole(space), contents(instruction)[space].data(), kMemoryBytes);
    machine_->memory.start_instruction(0);
    pulse::dispatch(*machine_, instruction);
    Touches touches;
    for (const Access& access : machine_->memory.accesses()) {
      access.footprint.for_each_run([&](const Interval& run) {
        for (int64_t byte = run.min; byte <= run.max; ++byte) touches.insert({access.writes, byte});
      });
    }
    Memories after;
    for (const SpaceId space : {kGlobalSpace, kScratchpad, kAccumulator})
      after[space].assign(whole(space), whole(space) + kMemoryBytes);
    return {after, touches};
  }

 private:
  uint8_t* whole(SpaceId space) {
    machine_->memory.start_instruction(0);
    return machine_->memory.write({{static_cast<uint8_t>(1 << space)}, kOrigins[space], {kMemoryBytes}});
  }

  Memories integers_;
  Memories floats_;
  Executable executable_{.segments = {{".bss", kGlobalSpace, kOrigins[kGlobalSpace], kMemoryBytes, true}}};
  isa::Cpu cpu_ = isa::find_cpu("");
  std::optional<Machine> machine_;
};

TEST_CASE("every instruction does what plain loops do, on every kind of CPU, and stays inside its effects") {
  Random random(1);
  Bench bench(random);
  const isa::Isa& isa = *isa::find_cpu("").isa;
  for (const isa::InstructionInfo& info : isa.instructions) {
    if (info.engine == isa::kScalarUnit && info.mnemonic != "LW") continue;
    for (int compared = 0; compared < 200;) {
      const std::optional<isa::Instruction> instruction = random_instruction(info, random);
      if (!instruction) continue;
      INFO(to_string(isa, *instruction));
      const std::optional<Touches> allowed = allowed_touches(*instruction);
      if (!allowed) {
        // A window may skip the part of its image that is at fault.
        if (info.find_operand("kernel") < 0) CHECK_THROWS_AS(bench.run(*instruction), Fault);
        continue;
      }
      const Reference reference(*instruction, bench.contents(*instruction));
      REQUIRE(std::ranges::includes(*allowed, reference.touches));
      for (const Kernels* kernels : available_kernels()) {
        INFO(std::string(kernels->name));
        chosen_kernels() = kernels;
        const auto [after, touches] = bench.run(*instruction);
        REQUIRE((after == reference.after));
        REQUIRE((touches == reference.touches));
      }
      ++compared;
    }
  }
}

}  // namespace
}  // namespace npu::emu
