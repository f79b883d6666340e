// Finds what is wrong with an instruction as early as it can be known, and points at the operand that is to blame.
#include <utility>

#include "asm/assemble/instructions.h"
#include "support/base/text.h"

namespace npu::assemble {
namespace {

template <typename Spell>
std::string describe_spaces(const isa::Isa& isa, isa::SpaceSet spaces, const Spell& spell) {
  std::vector<std::string> parts;
  for (size_t space = 0; space < isa.spaces.size(); ++space) {
    if (spaces.contains(space)) parts.emplace_back(spell(space));
  }
  return join(parts, " or ");
}

[[noreturn]] void reject_illegal(Assembly& assembly, const std::string& reason) {
  const Draft& draft = assembly.draft;
  bool blames_operand = false;
  for_each_bit(draft.numbers.given, [&](int i) {
    const std::optional<std::string> misfit = isa::misfit(draft.info().operands[i], draft.numbers.values[i]);
    if (misfit) assembly.reporter.error(draft.expressions[i].span, "{}", *misfit);
    blames_operand |= misfit.has_value();
  });
  if (blames_operand) throw Rejected{};
  assembly.reporter.reject(draft.origin.span, "{}", reason);
}

void check_constant_address(Assembly& assembly, const isa::Effect& effect) {
  const isa::Cpu& cpu = assembly.cpu;
  const isa::OperandInfo& operand = assembly.draft.info().operands[effect.operand];
  const auto [value, span] = assembly.draft.expressions[effect.operand];
  if (value.number % effect.alignment != 0) {
    assembly.reporter.reject(span, "the address {:#x} of '{}' is not a multiple of {}", value.number, operand.name,
                             effect.alignment);
  }
  if (operand.spaces().contains(kGlobalSpace)) return;

  const auto bounds = [&](SpaceId space) {
    const int64_t origin = cpu.isa->spaces[space].origin;
    return Interval{origin, origin + cpu.space_bytes(space) - 1};
  };
  const Interval extent = effect.range.extent();
  const Interval touched{value.number + extent.min, value.number + extent.max};
  const std::optional<SpaceId> space = cpu.find_space(operand.spaces(), value.number);
  if (space && bounds(*space).contains(touched)) return;
  assembly.reporter.reject(span, "'{}' covers {:#x} to {:#x}, which is not within {}", operand.name, touched.min,
                           touched.max, describe_spaces(*cpu.isa, operand.spaces(), [&](SpaceId id) {
                             return format("the {} ({:#x} to {:#x})", cpu.isa->spaces[id].name, bounds(id).min,
                                           bounds(id).max);
                           }));
}

void check_label_address(Assembly& assembly, const isa::Effect& effect) {
  const auto [value, span] = assembly.draft.expressions[effect.operand];
  const Symbol& symbol = assembly.symbols[value.symbol];
  if (!symbol.is_label() || symbol.is_weak() || symbol.place.fragment != 0) return;
  const bool section_is_aligned = assembly.sections.all()[symbol.place.section].header.alignment >= effect.alignment;
  if (section_is_aligned && wrapping_add(value.number, symbol.place.offset) % effect.alignment != 0) {
    assembly.reporter.reject(span, "the address of '{}' is not a multiple of {}",
                             assembly.draft.info().operands[effect.operand].name, effect.alignment);
  }
}

// Only addresses with no register in them can be judged here.
[[gnu::noinline]] void check_addresses(Assembly& assembly) {
  const Draft& draft = assembly.draft;
  uint64_t judged = 0;
  for_each_bit(draft.addresses, [&](int i) {
    if (assembly.cpu.isa->registers[draft.numbers.bases[i]].is_zero) judged |= uint64_t{1} << i;
  });
  if (judged == 0) return;
  for (const isa::Effect& effect : isa::effects_of(draft.numbers)) {
    if ((judged >> effect.operand & 1) == 0) continue;
    if (draft.expressions[effect.operand].value.is_constant()) {
      check_constant_address(assembly, effect);
    } else {
      check_label_address(assembly, effect);
    }
  }
}

void check_symbolic_operand(Assembly& assembly, const isa::OperandInfo& operand, const Expression& expression) {
  if (expression.value.is_constant()) return;
  const Symbol& symbol = assembly.symbols[expression.value.symbol];
  if (operand.relocation != nullptr) return check_space(assembly, operand, symbol, expression.span);
  assembly.reporter.reject(expression.span, "'{}' must be a constant, but {}", operand.name,
                           explain_unknown(assembly.symbols, expression.value));
}

// A whole number gives a float's bits. A small one would be a subnormal or a NaN, and was surely meant as a value.
[[gnu::noinline]] void check_floats(Assembly& assembly) {
  constexpr int64_t kLeastNormal = 1 << 23;
  Draft& draft = assembly.draft;
  isa::Instruction whole = draft.numbers;
  for (int i = 0; i < std::ssize(draft.info().operands); ++i) {
    if (!whole.is_given(i)) whole.values[i] = draft.info().default_value(whole, i);
  }
  for_each_bit(std::exchange(draft.floats, 0) & ~draft.symbolic, [&](int i) {
    const auto [value, span] = draft.expressions[i];
    const std::string_view name = draft.info().operands[i].name;
    const bool is_float = draft.info().operands[i].is_float(whole);
    const bool is_real = (draft.reals >> i & 1) != 0;
    if (is_real && !is_float) assembly.reporter.reject(span, "with these types, '{}' is a whole number", name);
    if (is_real || !is_float || value.number == 0) return;
    if (value.number > -kLeastNormal && value.number < kLeastNormal)
      assembly.reporter.reject(span, "with these types, '{}' is an f32; write {}.0", name, value.number);
    if (std::in_range<uint32_t>(value.number)) draft.give(i, {static_cast<int32_t>(value.number)}, span);
  });
}

}  // namespace

bool has_unknown_operand(Assembly& assembly) {
  const Draft& draft = assembly.draft;
  bool is_unknown = false;
  for_each_bit(draft.symbolic, [&](int i) {
    const bool is_needed = draft.info().operands[i].relocation == nullptr || (draft.addresses >> i & 1) != 0;
    is_unknown |= is_needed && !assembly.symbols[draft.expressions[i].value.symbol].is_label();
  });
  return is_unknown;
}

void check_instruction(Assembly& assembly) {
  Draft& draft = assembly.draft;
  for_each_bit(draft.symbolic,
               [&](int i) { check_symbolic_operand(assembly, draft.info().operands[i], draft.expressions[i]); });
  if (draft.floats != 0) check_floats(assembly);
  if (const std::optional<std::string> reason = isa::complete(draft.numbers)) reject_illegal(assembly, *reason);
  if (const char* need = isa::unmet_need(draft.numbers, assembly.cpu.configuration))
    assembly.reporter.reject(draft.origin.span, "{} cannot run this: {}", assembly.cpu.configuration.name, need);
  if (draft.addresses != 0) check_addresses(assembly);
}

void check_space(Assembly& assembly, const isa::OperandInfo& operand, const Symbol& symbol, Span span) {
  if (!symbol.is_label() || operand.spaces().empty()) return;
  const SpaceId space = assembly.sections.all()[symbol.place.section].header.space;
  if (operand.spaces().contains(space)) return;
  const auto name_of = [&](SpaceId id) { return assembly.cpu.isa->spaces[id].name; };
  assembly.reporter.reject(span, "'{}' must be in {} memory, but '{}' is in {} memory", operand.name,
                           describe_spaces(*assembly.cpu.isa, operand.spaces(), name_of),
                           symbol.name.empty() ? "." : symbol.name, name_of(space));
}

}  // namespace npu::assemble
