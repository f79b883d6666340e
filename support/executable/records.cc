#include "support/executable/records.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <llvm/Support/LEB128.h>

#include "support/executable/byte_reader.h"

namespace npu::elf {
namespace {

constexpr std::array<char, 4> kNoteOwner = {'N', 'P', 'U', '\0'};
constexpr uint32_t kConfigurationNoteType = 0x10000;

constexpr uint32_t kIsOutput = 1;
constexpr uint32_t kIsQuantized = 2;
constexpr uint32_t kHasRequiredContents = 4;

// In the order in which the note stores them.
constexpr std::array kParameters = {&Configuration::array_size, &Configuration::scratchpad_bytes,
                                    &Configuration::accumulator_bytes, &Configuration::bus_bytes,
                                    &Configuration::latency_cycles};

void push_text(Bytes& bytes, std::string_view text) {
  push<uint32_t>(bytes, text.size());
  bytes.insert(bytes.end(), text.begin(), text.end());
  bytes.resize(round_up(std::ssize(bytes), kRecordAlignment));
}

std::string_view take_text(ByteReader& reader) {
  const auto length = reader.take<uint32_t>();
  return as_text(reader.take_bytes(round_up(length, kRecordAlignment)).first(length));
}

uint32_t append_record(Bytes& section, const Bytes& fields_after_address) {
  push<uint32_t>(section, sizeof(uint32_t) + fields_after_address.size());
  const uint32_t address_field = section.size();
  push<uint32_t>(section, 0);
  section.insert(section.end(), fields_after_address.begin(), fields_after_address.end());
  return address_field;
}

// `read_rest` takes the fields after the address.
template <typename Record>
std::vector<Record> read_records(const File& file, uint32_t type, std::string_view name,
                                 void (*read_rest)(ByteReader&, Record&)) {
  std::vector<Record> records;
  const Section* section = file.find_section(type, name);
  if (section == nullptr) return records;
  for (ByteReader reader(section->contents, file.path(), name); !reader.at_end();) {
    ByteReader fields = reader.take_reader(reader.take<uint32_t>());
    Record& record = records.emplace_back();
    record.address_field = fields.offset();
    record.address = fields.take<uint32_t>();
    read_rest(fields, record);
  }
  return records;
}

void read_port(ByteReader& fields, PortRecord& record) {
  const auto flags = fields.take<uint32_t>();
  record.is_output = (flags & kIsOutput) != 0;

  const Quantization quantization{.scale = fields.take<float>(), .zero_point = fields.take<int32_t>()};
  if ((flags & kIsQuantized) != 0) record.port.quantization = quantization;

  TensorType& type = record.port.type;
  const std::optional<ElementType> element = find_element_type(take_text(fields));
  const auto rank = fields.take<uint32_t>();
  fields.require(element && rank <= kMaxRank);
  type.element = *element;
  for (uint32_t axis = 0; axis < rank; ++axis) type.shape.push_back(fields.take<uint32_t>());
  fields.require(type.bytes() <= kMaxTensorBytes);

  record.port.name = take_text(fields);
  if ((flags & kHasRequiredContents) == 0) return;
  const std::string_view required = take_text(fields);
  fields.require(!record.is_output && std::ssize(required) == type.bytes());
  record.port.required.assign(required.begin(), required.end());
}

void read_layer(ByteReader& fields, LayerRecord& record) {
  record.size = fields.take<uint32_t>();
  record.name = take_text(fields);
}

void read_references_of_code(ByteReader& fields, ReferencesRecord& record) {
  for (auto count = fields.take<uint32_t>(); count > 0; --count) record.names.push_back(take_text(fields));
  ByteReader numbers = fields.take_reader(fields.take<uint32_t>());
  for (uint32_t offset = 0; !numbers.at_end();) {
    offset += numbers.take_unsigned_leb128();
    const uint64_t name = numbers.take_unsigned_leb128();
    numbers.require(name < record.names.size());
    record.references.push_back(
        {offset, static_cast<uint32_t>(name), static_cast<int32_t>(numbers.take_unsigned_leb128())});
  }
}

}  // namespace

bool is_file_table(const Section& section) {
  return section.type == SHT_NULL || section.type == SHT_SYMTAB || section.type == SHT_STRTAB ||
         section.type == SHT_RELA || section.name == kNoteSection;
}

Bytes configuration_note(const Configuration& configuration) {
  Bytes fields;
  push(fields, kFormatVersion);
  push_text(fields, configuration.isa);
  push(fields, configuration.revision);
  push_text(fields, configuration.name);
  for (const auto parameter : kParameters) push(fields, configuration.*parameter);
  for (size_t region = 0; configuration.has_own_speeds() && region < kGlobalRegionCount; ++region) {
    push(fields, configuration.speed_of(static_cast<GlobalRegion>(region)));
  }

  Bytes note;
  push(note, Elf32_Nhdr{kNoteOwner.size(), static_cast<uint32_t>(fields.size()), kConfigurationNoteType});
  push(note, kNoteOwner);
  note.insert(note.end(), fields.begin(), fields.end());
  return note;
}

uint32_t append_port_record(Bytes& section, const Port& port, bool is_output) {
  Bytes fields;
  push(fields, (is_output ? kIsOutput : 0) | (port.quantization ? kIsQuantized : 0) |
                   (port.required.empty() ? 0 : kHasRequiredContents));
  push(fields, port.quantization.value_or(Quantization{}).scale);
  push(fields, port.quantization.value_or(Quantization{}).zero_point);
  push_text(fields, name(port.type.element));
  push<uint32_t>(fields, port.type.shape.size());
  for (const int64_t extent : port.type.shape) push<uint32_t>(fields, extent);
  push_text(fields, port.name);
  if (!port.required.empty()) push_text(fields, as_text(port.required));
  return append_record(section, fields);
}

uint32_t append_layer_record(Bytes& section, uint32_t size, std::string_view name) {
  Bytes fields;
  push(fields, size);
  push_text(fields, name);
  return append_record(section, fields);
}

uint32_t append_references_record(Bytes& section, const ReferencesRecord& record) {
  constexpr size_t kLongestReferenceBytes = 15;
  const auto numbers = std::make_unique_for_overwrite<uint8_t[]>(record.references.size() * kLongestReferenceBytes);
  size_t length = 0;
  for (uint32_t previous = 0; const auto& [offset, name, addend] : record.references) {
    for (const uint32_t number : {offset - std::exchange(previous, offset), name, static_cast<uint32_t>(addend)}) {
      length += llvm::encodeULEB128(number, &numbers[length]);
    }
  }
  Bytes fields;
  push<uint32_t>(fields, record.names.size());
  for (const std::string_view name : record.names) push_text(fields, name);
  push_text(fields, as_text({numbers.get(), length}));
  return append_record(section, fields);
}

Configuration read_configuration(const File& file) {
  const Section* section = file.find_section(SHT_NOTE, kNoteSection);
  if (section == nullptr) fail_at(file.path(), "this ELF file is not for an NPU: it has no section {}", kNoteSection);

  ByteReader note(section->contents, file.path(), kNoteSection);
  const auto header = note.take<Elf32_Nhdr>();
  note.require(header.n_namesz == kNoteOwner.size() && header.n_type == kConfigurationNoteType &&
               note.take<std::array<char, 4>>() == kNoteOwner);

  ByteReader fields = note.take_reader(header.n_descsz);
  if (const auto version = fields.take<uint32_t>(); version > kFormatVersion) {
    fail_at(file.path(), "the file's format is version {}, and this release reads up to version {}", version,
            kFormatVersion);
  }
  Configuration configuration;
  configuration.isa = take_text(fields);
  configuration.revision = fields.take<uint32_t>();
  configuration.name = take_text(fields);
  for (const auto parameter : kParameters) configuration.*parameter = fields.take<int64_t>();
  if (fields.at_end()) return configuration;
  for (std::optional<MemorySpeed>& own : configuration.own_speeds) {
    if (const auto speed = fields.take<MemorySpeed>(); speed != configuration.bus_speed()) own = speed;
  }
  return configuration;
}

std::vector<PortRecord> read_ports(const File& file) {
  return read_records(file, kPortsSectionType, kPortsSection, read_port);
}

std::vector<LayerRecord> read_layers(const File& file) {
  return read_records(file, kLayersSectionType, kLayersSection, read_layer);
}

std::vector<ReferencesRecord> read_references(const File& file) {
  return read_records(file, kReferencesSectionType, kReferencesSection, read_references_of_code);
}

}  // namespace npu::elf
