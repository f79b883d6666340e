// The directives that only an NPU has: the machine, who orders the engines, ports, buffers and layers.
#include <cmath>

#include <llvm/BinaryFormat/ELF.h>

#include "asm/assemble/directives.h"
#include "asm/assemble/literals.h"
#include "asm/object/conventions.h"
#include "isa/lib/configuration.h"

namespace npu::assemble {
namespace {

using namespace llvm::ELF;

struct Predefined {
  std::string_view name;
  int64_t Configuration::* value;
};

constexpr Predefined kPredefined[] = {
    {"NPU_ARRAY_SIZE", &Configuration::array_size},
    {"NPU_SCRATCHPAD_BYTES", &Configuration::scratchpad_bytes},
    {"NPU_ACCUMULATOR_BYTES", &Configuration::accumulator_bytes},
    {"NPU_BUS_BYTES", &Configuration::bus_bytes},
    {"NPU_LATENCY_CYCLES", &Configuration::latency_cycles},
};

bool depends_on_cpu(Assembly& assembly) {
  const auto is_used = [&](const Predefined& symbol) { return assembly.symbols.find_defined(symbol.name)->is_used; };
  const auto is_begun = [](Section& section) {
    return section.fragments.size() > 1 || section.last().size() > 0 || section.header.space != kGlobalSpace;
  };
  return std::ranges::any_of(kPredefined, is_used) || std::ranges::any_of(assembly.sections.all(), is_begun);
}

// Runs `action`, and rejects the statement at `span` if it fails.
auto blaming(Reader& reader, Span span, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    reader.reject(span, "{}", error.diagnostics().front().message);
  }
}

Configuration read_configuration(Reader& reader, const Name& name) {
  const isa::BuiltIn built_in = isa::built_in_configurations();
  if (!reader.parser.is_next(',')) {
    const Configuration& selected = reader.assembly.cpu.configuration;
    if (equal_ignoring_case(name.text, selected.name)) return selected;
    return blaming(reader, name.span, [&] { return isa::find_configuration(name.text, built_in); });
  }
  isa::Settings settings(built_in, std::string(name.text));
  while (reader.parser.accept(',')) {
    const Name key = reader.parser.name();
    reader.parser.expect('=');
    const Name value = reader.parser.loose_name();
    blaming(reader, key.span, [&] { settings.set(key.text, value.text); });
  }
  return blaming(reader, name.span, [&] { return settings.finish(); });
}

// .cpu pulse-1k
// .cpu small, base=pulse-256, array_size=8
void select_cpu(Reader& reader) {
  Assembly& assembly = reader.assembly;
  const Name name = reader.parser.loose_name();
  const Configuration named = read_configuration(reader, name);
  const std::string difference = isa::machine_difference(named, assembly.cpu.configuration);
  if (difference.empty()) {
    assembly.cpu.configuration.name = named.name;
  } else {
    if (assembly.cpu_is_fixed) {
      reader.reject(name.span, "this source is for {}, but {} was chosen: {}", named.name,
                    assembly.cpu.configuration.name, difference);
    }
    if (depends_on_cpu(assembly)) reader.reject(name.span, "'.cpu' must come before code, data and the NPU_ symbols");
    assembly.cpu = isa::cpu_of(named, {});
    assembly.vocabulary = Vocabulary(*assembly.cpu.isa);
    predefine_symbols(assembly);
  }
  assembly.cpu_is_fixed = true;
}

void synchronization(Reader& reader) {
  constexpr std::string_view kModes[] = {"auto", "ordered", "manual"};
  Assembly& assembly = reader.assembly;
  assembly.sync = static_cast<Sync>(reader.choice(kModes));
  if (assembly.sync != Sync::Manual && !assembly.cpu.isa->has_costs)
    reader.reject(reader.keyword.span(), "code for {} is never scheduled", assembly.cpu.configuration.name);
}

void layer(Reader& reader) {
  Assembly& assembly = reader.assembly;
  assembly.layer_names.push_back(assembly.sources.keep(reader.parser.string().text));
  reader.section().layer = assembly.layer_names.size() - 1;
}

// Reads ", name =" if a comma is next, and gives the name.
std::optional<std::string_view> next_option(Reader& reader, std::initializer_list<std::string_view> names) {
  if (!reader.parser.accept(',')) return std::nullopt;
  const std::string_view name = names.begin()[reader.choice(names)];
  reader.parser.expect('=');
  return name;
}

// Defines `name` as all of a new section with no contents.
SymbolId reserve(Reader& reader, const Name& name, object::Section header, int64_t bytes) {
  Assembly& assembly = reader.assembly;
  const SymbolId id = assembly.symbols.new_label(name.text, name.span);
  if (const Section* earlier = assembly.sections.find(header.name)) {
    assembly.reporter.reject_conflict(name.span, format("there is already a section '{}'", header.name), earlier->span);
  }
  Section& section = assembly.sections.create(std::move(header), name.span);
  assembly.sections.place_label(section, id);
  assembly.sections.pad(section, {Padding::Kind::Repeat, {{bytes}, name.span}});
  assembly.symbols[id].type = STT_OBJECT;
  assembly.symbols[id].size = bytes;
  return id;
}

std::vector<std::string_view> space_names(const isa::Isa& isa) {
  std::vector<std::string_view> names;
  for (const isa::SpaceInfo& space : isa.spaces) names.push_back(space.name);
  return names;
}

// .buffer name, bytes, space=scratchpad, align=16
void buffer(Reader& reader) {
  const isa::Cpu& cpu = reader.assembly.cpu;
  const std::vector<std::string_view> spaces = space_names(*cpu.isa);

  const Name name = reader.parser.name();
  reader.parser.expect(',');
  const int64_t bytes = reader.constant_within({0, kMaxSectionBytes}, "the size");
  SpaceId space = object::usual_buffer_space(*cpu.isa);
  int64_t alignment = object::kBufferAlignment;
  while (const std::optional<std::string_view> option = next_option(reader, {"space", "align"})) {
    if (option == "space") space = reader.choice(spaces);
    if (option == "align") alignment = read_alignment(reader);
  }
  if (bytes > cpu.space_bytes(space)) {
    reader.assembly.reporter.error(name.span, "'{}' needs {} bytes, but the {} of {} has {}", name.text, bytes,
                                   spaces[space], cpu.configuration.name, cpu.space_bytes(space));
  }
  object::Section header = object::usual_section(*cpu.isa, object::buffer_section_name(*cpu.isa, space, name.text));
  header.alignment = alignment;
  reader.assembly.buffers.push_back(reserve(reader, name, std::move(header), bytes));
}

// .budget bytes, space=scratchpad
void budget(Reader& reader) {
  const isa::Cpu& cpu = reader.assembly.cpu;
  const int64_t bytes = reader.constant_within({0, kMaxSectionBytes}, "the budget");
  SpaceId space = object::usual_buffer_space(*cpu.isa);
  while (next_option(reader, {"space"})) space = reader.choice(space_names(*cpu.isa));
  if (bytes > cpu.space_bytes(space)) {
    reader.reject(reader.keyword.span(), "this budget is {} bytes, but the {} of {} has {}", bytes,
                  cpu.isa->spaces[space].name, cpu.configuration.name, cpu.space_bytes(space));
  }
  reader.assembly.budgets[space] = bytes;
}

// i8, [1, 32, 32, 3]
TensorType read_tensor_type(Reader& reader) {
  const Name element = reader.parser.name();
  std::string spelling(element.text);
  std::ranges::transform(spelling, spelling.begin(), lower_case);
  const std::optional<ElementType> found = find_element_type(spelling);
  if (!found) reader.reject(element.span, "'{}' is not an element type, such as i8 or f32", element.text);

  TensorType type{*found};
  reader.parser.expect(',');
  reader.parser.expect('[');
  while (!reader.parser.accept(']')) {
    if (!type.shape.empty()) reader.parser.expect(',');
    type.shape.push_back(reader.constant_within({0, kMaxTensorBytes}, "an extent"));
    if (type.shape.size() > kMaxRank) reader.reject(element.span, "a tensor has at most {} dimensions", kMaxRank);
  }
  if (type.bytes() > kMaxTensorBytes) reader.reject(element.span, "a tensor has at most {} bytes", kMaxTensorBytes);
  return type;
}

float read_scale(Reader& reader) {
  const Text spelling = reader.parser.real_number();
  const float scale = load<float>(bytes_of_real(spelling, RealFormat::Single, reader.assembly.reporter).data());
  if (!std::isfinite(scale) || scale < 0) reader.reject(spelling.span(), "a scale must be finite and not negative");
  return scale;
}

Bytes read_required(Reader& reader, const TensorType& type, bool is_output) {
  const StringLiteral contents = reader.parser.string();
  if (is_output) reader.reject(contents.span, "only an input can have required contents");
  if (std::ssize(contents.text) != type.bytes()) {
    reader.reject(contents.span, "{} takes {} bytes, but this has {}", to_string(type), type.bytes(),
                  contents.text.size());
  }
  return {contents.text.begin(), contents.text.end()};
}

// .input symbol, i8, [1, 32, 32, 3], name="image", scale=0.5, zero_point=-3
// .input symbol, u8, [2], required="\004\010"
template <bool kIsOutput>
void port(Reader& reader) {
  const Name symbol = reader.parser.name();
  reader.parser.expect(',');
  Port declared{std::string(symbol.text), read_tensor_type(reader)};
  const auto quantization = [&]() -> Quantization& {
    return declared.quantization ? *declared.quantization : declared.quantization.emplace();
  };
  while (const auto option = next_option(reader, {"name", "scale", "zero_point", "required"})) {
    if (option == "name") declared.name = reader.parser.string().text;
    if (option == "scale") quantization().scale = read_scale(reader);
    if (option == "zero_point")
      quantization().zero_point = reader.constant_within({INT32_MIN, INT32_MAX}, "the zero point");
    if (option == "required") declared.required = read_required(reader, declared.type, kIsOutput);
  }
  object::Section header{.name = format("{}{}", object::kPortSectionPrefix, symbol.text),
                         .type = SHT_NOBITS,
                         .flags = kIsOutput ? SHF_ALLOC | SHF_WRITE : SHF_ALLOC,
                         .alignment = object::kBufferAlignment};
  const SymbolId id = reserve(reader, symbol, std::move(header), declared.type.bytes());
  reader.assembly.symbols[id].is_temporary = false;
  reader.assembly.ports.push_back({std::move(declared), kIsOutput, id});
}

constexpr Directive kDirectives[] = {
    {".cpu", select_cpu}, {".sync", synchronization}, {".layer", layer},       {".buffer", buffer},
    {".budget", budget},  {".input", port<false>},    {".output", port<true>},
};

}  // namespace

void predefine_symbols(Assembly& assembly) {
  for (const Predefined& symbol : kPredefined) {
    const Span span = assembly.sources.add(symbol.name, {.name = "<built-in>"}).span();
    const SymbolId id = assembly.symbols.equate(symbol.name, {assembly.cpu.configuration.*symbol.value}, span);
    assembly.symbols[id].is_temporary = true;
  }
}

std::span<const Directive> program_directives() { return kDirectives; }

}  // namespace npu::assemble
