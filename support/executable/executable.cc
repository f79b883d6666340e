#include "support/executable/executable.h"

#include <algorithm>
#include <tuple>

#include "support/executable/line_table.h"
#include "support/executable/records.h"

namespace npu {
namespace {

int64_t end_of(const Segment& segment) { return int64_t{segment.address} + segment.size; }

// Segments are kept in this order.
auto position_of(const Segment& segment) { return std::tuple(segment.space, segment.address, segment.size); }

// A section that holds a port is marked when the ports are read.
GlobalRegion region_of(const elf::Section& section) {
  if (section.contents.empty()) return GlobalRegion::Arena;
  return (section.flags & elf::SHF_WRITE) != 0 ? GlobalRegion::State : GlobalRegion::Constants;
}

// A section that is stored at another address than it runs at gives two segments. Firmware copies such a section to
// its place in global memory before a run, but only the program itself can fill an on-chip memory.
void add_segments(const elf::Section& section, uint32_t load_address, std::vector<Segment>& segments) {
  const Bytes contents(section.contents.begin(), section.contents.end());
  const bool is_on_chip = section.space != kGlobalSpace;
  if (!contents.empty() && (is_on_chip || load_address != section.address)) {
    segments.push_back({.name = format("{} (load image)", section.name),
                        .address = load_address,
                        .size = section.size,
                        .contents = contents});
  }
  segments.push_back({.name = std::string(section.name),
                      .space = section.space,
                      .address = section.address,
                      .size = section.size,
                      .writable = is_on_chip || (section.flags & elf::SHF_WRITE) != 0,
                      .executable = (section.flags & elf::SHF_EXECINSTR) != 0,
                      .contents = is_on_chip ? Bytes{} : contents,
                      .region = region_of(section)});
}

std::vector<Segment> read_segments(const elf::File& file) {
  std::vector<Segment> segments;
  const std::vector<uint32_t> load_addresses = file.load_addresses();
  for (size_t index = 0; index < file.sections().size(); ++index) {
    const elf::Section& section = file.sections()[index];
    if (section.is_allocated() && section.size > 0) add_segments(section, load_addresses[index], segments);
  }
  std::ranges::stable_sort(segments, {}, position_of);

  const Segment* last = nullptr;
  for (const Segment& segment : segments) {
    if (end_of(segment) > elf::kAddressLimit) file.damaged("'{}' ends beyond 4 GiB", segment.name);
    if (last != nullptr && last->space == segment.space && end_of(*last) > segment.address) {
      file.damaged("'{}' overlaps '{}'", segment.name, last->name);
    }
    last = &segment;
  }
  return segments;
}

// Null if none has room for it.
Segment* find_segment_of(std::vector<Segment>& segments, const PlacedPort& placed) {
  const auto next =
      std::ranges::upper_bound(segments, std::tuple(kGlobalSpace, placed.address, UINT32_MAX), {}, position_of);
  const bool has_room = next != segments.begin() && next[-1].contents.empty() &&
                        placed.address + placed.port.type.bytes() <= end_of(next[-1]);
  return has_room ? &next[-1] : nullptr;
}

void add_ports(const elf::File& file, Executable& executable) {
  for (elf::PortRecord& record : elf::read_ports(file)) {
    PlacedPort placed{std::move(record.port), record.address};
    if (placed.port.type.bytes() > 0) {
      Segment* segment = find_segment_of(executable.segments, placed);
      if (segment == nullptr) file.damaged("the port '{}' lies outside its section", placed.port.name);
      segment->region = record.is_output ? GlobalRegion::Outputs : GlobalRegion::Inputs;
    }
    (record.is_output ? executable.outputs : executable.inputs).push_back(std::move(placed));
  }
}

std::vector<PlacedSymbol> read_symbols(const elf::File& file) {
  std::vector<PlacedSymbol> symbols;
  for (uint32_t index = 1; index < file.symbol_count(); ++index) {
    const elf::Elf32_Sym symbol = file.symbol(index);
    if (symbol.st_shndx == elf::SHN_ABS || !file.sections()[symbol.st_shndx].is_allocated()) continue;
    symbols.push_back(
        {std::string(file.name_of(symbol)), file.sections()[symbol.st_shndx].space, symbol.st_value, symbol.st_size});
  }
  return symbols;
}

// Gathers stretches of code in any order, and lists where each starts and where none does.
class OriginList {
 public:
  void add(int64_t start, int64_t end, std::string text) {
    if (start >= end || start >= elf::kDroppedAddress) return;
    origins_.push_back({static_cast<uint32_t>(start), std::move(text)});
    if (end < elf::kAddressLimit) origins_.push_back({static_cast<uint32_t>(end), {}});
  }

  std::vector<CodeOrigin> finish() {
    // Where one stretch ends and another starts, the start sorts first and so is the one that stays.
    std::ranges::stable_sort(origins_, {}, [](const CodeOrigin& at) { return std::pair(at.address, at.text.empty()); });
    const auto repeats = std::ranges::unique(origins_, {}, &CodeOrigin::address);
    origins_.erase(repeats.begin(), repeats.end());
    return std::move(origins_);
  }

 private:
  std::vector<CodeOrigin> origins_;
};

std::vector<CodeOrigin> read_layer_origins(const elf::File& file) {
  OriginList origins;
  for (const elf::LayerRecord& layer : elf::read_layers(file)) {
    origins.add(layer.address, int64_t{layer.address} + layer.size, std::string(layer.name));
  }
  return origins.finish();
}

std::vector<CodeOrigin> read_line_origins(const elf::File& file) {
  OriginList origins;
  for (const elf::LineUnit& unit : elf::read_line_units(file)) {
    for (size_t index = 0; index < unit.rows.size(); ++index) {
      const int64_t start = unit.rows[index].offset;
      const int64_t end = index + 1 < unit.rows.size() ? unit.rows[index + 1].offset : unit.size;
      origins.add(unit.address + start, unit.address + end, unit.place_of(unit.rows[index]));
    }
  }
  return origins.finish();
}

std::vector<SymbolReference> read_symbol_references(const elf::File& file) {
  std::vector<SymbolReference> references;
  for (const elf::ReferencesRecord& code : elf::read_references(file)) {
    if (code.address >= elf::kDroppedAddress) continue;
    for (const auto& [offset, name, addend] : code.references) {
      references.push_back({code.address + offset, addend, std::string(code.names[name])});
    }
  }
  if (!std::ranges::is_sorted(references, {}, &SymbolReference::address)) {
    std::ranges::stable_sort(references, {}, &SymbolReference::address);
  }
  return references;
}

}  // namespace

Executable parse_executable(ByteSpan bytes, const std::string& path) {
  const elf::File file(bytes, path);
  Executable executable{.configuration = elf::read_configuration(file), .entry = file.header().e_entry};
  if (!file.is_executable()) fail_at(path, "this is an object, not an executable; link it with npu-ld");
  executable.segments = read_segments(file);
  add_ports(file, executable);
  executable.symbols = read_symbols(file);
  executable.layers = read_layer_origins(file);
  executable.lines = read_line_origins(file);
  executable.references = read_symbol_references(file);
  return executable;
}

}  // namespace npu
