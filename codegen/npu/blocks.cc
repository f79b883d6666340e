#include "codegen/npu/blocks.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "codegen/npu/emit.h"
#include "codegen/npu/loops.h"
#include "codegen/npu/selection.h"
#include "isa/lib/roles.h"

namespace npu::backend {
namespace {

constexpr size_t kDmaAxes = 4;
constexpr size_t kVectorAxes = 3;
constexpr int64_t kLaneBytes = 4;
constexpr int64_t kIndexBytes = 4;

// Strides are in bytes.
struct Axis {
  int64_t count = 1;
  int64_t to = 1;
  int64_t from = 1;
};

// Innermost first, in the order of the destination. The first is a run of bytes that is contiguous on both sides.
std::vector<Axis> join_axes(const Region& to, const Region& from) {
  std::vector<Axis> axes;
  for (size_t i = 0; i < to.extents.size(); ++i) {
    if (to.extents[i] > 1 && to.strides[i] != 0) axes.push_back({to.extents[i], to.strides[i], from.strides[i]});
  }
  std::ranges::sort(axes, {}, &Axis::to);
  std::vector<Axis> joined(1);
  for (const Axis& axis : axes) {
    Axis& inner = joined.back();
    if (axis.to == inner.count * inner.to && axis.from == inner.count * inner.from) {
      inner.count *= axis.count;
    } else {
      joined.push_back(axis);
    }
  }
  return joined;
}

// Restates the run in the widest elements that a lane holds and that every address is aligned to.
ElementType widen_run(std::vector<Axis>& axes, int64_t alignment) {
  int64_t width = std::gcd(std::gcd(kLaneBytes, alignment), axes[0].count);
  for (const Axis& axis : std::span(axes).subspan(1)) width = std::gcd(width, std::gcd(axis.to, axis.from));
  axes[0] = {axes[0].count / width, width, width};
  if (axes[0].count == 1 && axes.size() > 1) axes.erase(axes.begin());
  return width == 4 ? ElementType::I32 : width == 2 ? ElementType::I16 : ElementType::I8;
}

// Leaves at most `room` axes in the two regions. The shortest others go into their addresses, as steps of loops whose
// trip counts are returned, innermost first.
Shape fit_axes(std::vector<Axis> axes, size_t room, Region& to, Region& from) {
  Shape trips;
  while (axes.size() > room) {
    const auto shortest = std::ranges::min_element(axes.begin() + 1, axes.end(), {}, &Axis::count);
    to.address.steps.insert(to.address.steps.begin(), {shortest->to});
    from.address.steps.insert(from.address.steps.begin(), {shortest->from});
    trips.insert(trips.begin(), shortest->count);
    axes.erase(shortest);
  }
  to.extents = to.strides = from.strides = {};
  for (const Axis& axis : std::views::reverse(axes)) {
    to.extents.push_back(axis.count);
    to.strides.push_back(axis.to);
    from.strides.push_back(axis.from);
  }
  from.extents = to.extents;
  return trips;
}

Code repeat(Statement statement, const Shape& trips) {
  Code code = {std::move(statement)};
  for (const int64_t count : trips) code = {{.trips = count, .body = std::move(code)}};
  return code;
}

// `across` is contiguous in the destination, and `down` in the source. Both fit one product.
Code transpose_tile(const isa::Cpu& cpu, Address to, Address from, Axis across, Axis down, const std::string& identity,
                    const Address& sums) {
  const Piece piece = {
      .extents = {1, 1, down.count, across.count, 1, 1, down.count},
      .image = {{identity}, ElementType::I8, {}, {0, 0, cpu.configuration.array_size, 1}},
      .weights = {std::move(from), ElementType::I8, {1, across.count, down.count}, {0, across.from, 1}},
      .sums = sums};
  const Shape extents = {down.count, across.count};
  const Pass copy{.instruction = &select(*cpu.isa, "copy(a)"), .inputs = {{}}};
  return {core_instruction(cpu, {.kind = CoreKind::Product, .transposed = true}, piece),
          vector_instruction(copy, {std::move(to), ElementType::I8, extents, {down.to, 1}},
                             std::array{dense_region(sums, ElementType::I32, extents)}, {})};
}

Code read_index(const isa::Isa& isa, const Lookup& lookup) {
  const auto update = [](const isa::InstructionInfo& info, int64_t number) {
    return Statement{&info, {{0, kIndexRegister}, {1, kIndexRegister}, {2, number}}};
  };
  Code code = {Statement{&select(isa, "load_index")}.set("dst", kIndexRegister).set("src", lookup.indices),
               update(select(isa, "raise_index"), 0), update(select(isa, "lower_index"), lookup.choices - 1)};
  // This changes nothing, but the scheduler follows rings, and so learns which memory the index can reach.
  if (const isa::InstructionInfo* ring_add = isa.find_instruction(isa::Role::RingAdd)) {
    code.push_back(update(*ring_add, 0).set("size", lookup.choices));
  }
  if (lookup.pitch > 1) code.push_back(update(*find_arithmetic(isa, isa::Role::Multiply), lookup.pitch));
  return code;
}

}  // namespace

Code copy_block(const isa::Isa& isa, Block to, Block from) {
  std::vector<Axis> axes = join_axes(to.bytes, from.bytes);
  if (to.is_on_chip != from.is_on_chip) {
    const Shape trips = fit_axes(std::move(axes), kDmaAxes, to.bytes, from.bytes);
    return repeat(transfer(isa, to.is_on_chip ? Direction::Load : Direction::Store, to.bytes, from.bytes), trips);
  }
  to.bytes.type = from.bytes.type = widen_run(axes, std::gcd(to.alignment, from.alignment));
  const Shape trips = fit_axes(std::move(axes), kVectorAxes, to.bytes, from.bytes);
  const Pass copy{.instruction = &select(isa, "copy(a)"), .inputs = {{}}};
  return repeat(vector_instruction(copy, to.bytes, std::array{from.bytes}, {}), trips);
}

std::optional<Code> transpose_block(const isa::Cpu& cpu, const Limits& limits, const Block& to, const Block& from,
                                    const std::string& identity) {
  std::vector<Axis> axes = join_axes(to.bytes, from.bytes);
  const int64_t side = cpu.configuration.array_size;
  const int64_t slot_bytes = accumulator_slot_bytes(cpu.configuration);
  const int64_t width = std::min(slot_bytes / kLaneBytes / side, limits.window_span);
  if (axes[0].count > 1 || axes.size() < 3 || axes[1].to != 1 || width == 0 || !can_compute(*cpu.isa, "product"))
    return std::nullopt;
  const auto down = std::ranges::find(axes.begin() + 2, axes.end(), 1, &Axis::from);
  if (down == axes.end()) return std::nullopt;
  std::iter_swap(down, axes.begin() + 2);

  int64_t turn = 0;
  std::vector<Axis> tile = axes;
  const auto walk = [&](const auto& self, size_t axis, const Address& to_start, const Address& from_start) -> Code {
    if (axis == 0) {
      const Address sums = ring_slot(std::string(kAccumulatorSymbol), slot_bytes, kAccumulatorSlots, turn++);
      return transpose_tile(cpu, to_start, from_start, tile[1], tile[2], identity, sums);
    }
    const int64_t size = axis == 1 ? width : axis == 2 ? side : 1;
    Roller roller;
    for (int64_t begin = 0; begin < axes[axis].count; begin += size) {
      tile[axis].count = std::min(size, axes[axis].count - begin);
      roller.add(self(self, axis - 1, to_start.plus(begin * axes[axis].to), from_start.plus(begin * axes[axis].from)));
    }
    return roller.finish();
  };
  return walk(walk, axes.size() - 1, to.bytes.address, from.bytes.address);
}

Code make_identity(const isa::Cpu& cpu, const std::string& symbol) {
  const int64_t side = cpu.configuration.array_size;
  Code code = fill_block(*cpu.isa, {dense_region({symbol}, ElementType::U8, {side * side}), true}, 0);
  extend(code, fill_block(*cpu.isa, {{{symbol}, ElementType::U8, {side}, {side + 1}}, true}, 1));
  return code;
}

Code fill_block(const isa::Isa& isa, Block to, uint32_t pattern) {
  Region same = to.bytes;
  const Shape trips = fit_axes(join_axes(to.bytes, same), kDmaAxes, to.bytes, same);
  Statement fill{&select(isa, to.is_on_chip ? "load_fill" : "store_fill")};
  fill.set("dst", to.bytes.address).set("pattern", pattern).set("bytes", to.bytes.extents.back());
  constexpr std::pair<std::string_view, std::string_view> kOuter[] = {
      {"rows", "dst_stride"}, {"planes", "dst_plane_stride"}, {"blocks", "dst_block_stride"}};
  const auto* names = kOuter;
  for (size_t axis = to.bytes.extents.size() - 1; axis-- > 0; ++names) {
    fill.set(names->first, to.bytes.extents[axis]).set(names->second, to.bytes.strides[axis]);
  }
  return repeat(std::move(fill), trips);
}

Code gather_block(const isa::Isa& isa, Block to, Block from, size_t axis, Lookup lookup) {
  const int64_t count = std::exchange(to.bytes.extents[axis], 1);
  to.alignment = std::gcd(to.alignment, to.bytes.strides[axis]);
  from.alignment = std::gcd(from.alignment, lookup.pitch);
  from.bytes.address.is_indexed = true;
  to.bytes.address.steps = {{to.bytes.strides[axis]}};
  from.bytes.address.steps = {{0}};
  lookup.indices.steps = {{kIndexBytes}};

  Code body = read_index(isa, lookup);
  extend(body, copy_block(isa, std::move(to), std::move(from)));
  return {{.trips = count, .body = std::move(body)}};
}

}  // namespace npu::backend
