// Copies input sections to their places in the output, and patches in the addresses that they refer to. The ISA's
// description says which bits each kind of relocation sets, what they can hold, and in which memories the symbol may
// be.
#include <algorithm>
#include <map>

#include "asm/link/passes.h"
#include "support/base/text.h"

namespace npu::link {
namespace {

// One relocation in one input section.
struct Site {
  const InputSection& section;
  elf::Elf32_Rela relocation;

  const InputFile& file() const { return *section.file; }
  elf::Elf32_Sym symbol() const { return file().elf.symbol(relocation.getSymbol()); }

  std::string place() const { return describe_place(file(), &section - file().sections.data(), relocation.r_offset); }

  std::string_view symbol_name() const {
    const elf::Elf32_Sym entry = symbol();
    const bool is_section = entry.getType() == elf::STT_SECTION && entry.st_shndx != elf::SHN_ABS;
    return is_section ? file().elf.sections()[entry.st_shndx].name : file().elf.name_of(entry);
  }
};

template <typename Word>
void patch_as(uint8_t* at, const isa::Field& field, int64_t value) {
  store<Word>(at, (load<Word>(at) & ~field.mask()) | field.pack(value));
}

void patch(uint8_t* at, const isa::RelocationInfo& info, int64_t value) {
  if (info.bytes == sizeof(uint32_t)) return patch_as<uint32_t>(at, info.field, value);
  if (info.bytes == sizeof(uint8_t)) return patch_as<uint8_t>(at, info.field, value);
  if (info.bytes == sizeof(uint16_t)) return patch_as<uint16_t>(at, info.field, value);
  patch_as<uint64_t>(at, info.field, value);
}

class Relocator {
 public:
  explicit Relocator(Link& link) : link_(link) {
    for (const isa::RelocationInfo& info : link.cpu.isa->relocations) kinds_[info.number] = &info;
  }

  void write(const InputSection& section, uint8_t* out) {
    const elf::Section& header = *section.header;
    std::ranges::copy(header.contents, out);
    for (uint32_t index = 0; index < header.relocations.size(); ++index)
      apply({section, header.relocations[index]}, out);
  }

  void report_undefined_symbols() {
    for (const std::string_view name : undefined_in_order_) {
      const References& references = undefined_.at(name);
      link_.error(references.first.front().place(), "undefined symbol '{}'{}", name, link_.symbols.suggest(name));
      for (const Site& site : std::span(references.first).subspan(1)) link_.note(site.place(), "it is also used here");
      if (const size_t rest = references.count - references.first.size(); rest > 0) {
        link_.note({}, "and in {} more place{}", rest, rest == 1 ? "" : "s");
      }
      link_.note_locals(name);
    }
  }

 private:
  struct References {
    std::vector<Site> first;
    size_t count = 0;
  };

  void apply(const Site& site, uint8_t* out) {
    const elf::Elf32_Rela& relocation = site.relocation;
    const isa::RelocationInfo* info = kinds_[relocation.getType()];
    if (info == nullptr || uint64_t{relocation.r_offset} + info->bytes > site.section.header->contents.size()) {
      site.file().elf.damaged("'{}' has a relocation of an unknown type, or outside it", site.section.header->name);
    }

    const Symbol* global = site.file().global(relocation.getSymbol());
    const Target target = global != nullptr ? global->target : site.file().locate(site.symbol());
    if (target.kind == Target::Dropped && !site.section.header->is_allocated()) {
      return patch(out + relocation.r_offset, *info, elf::kDroppedAddress);
    }
    if (target.kind != Target::Placed && !stands_for_zero(site, target)) return;
    if (target.section != nullptr && !target.section->is_allocated() && site.section.header->is_allocated()) {
      return report_unallocated(site, *target.section);
    }
    if (target.section != nullptr && !info->spaces.empty() && !info->spaces.contains(target.section->space)) {
      return report_wrong_space(site, *info, target);
    }

    const int64_t here = info->is_relative ? int64_t{site.section.address} + relocation.r_offset : 0;
    int64_t value = int64_t{target.address} + relocation.r_addend - here;
    // An absolute symbol has 32 bits and no sign, so it may as well be negative.
    if (!info->field.fits(value) && target.section == nullptr && target.address > INT32_MAX)
      value -= elf::kAddressLimit;
    if (!info->field.fits(value)) return report_misfit(site, *info, value);
    patch(out + relocation.r_offset, *info, value);
  }

  // Of a symbol that is not placed. If it does not stand for zero, that is an error.
  [[gnu::cold]] bool stands_for_zero(const Site& site, const Target& target) {
    constexpr size_t kReferencesShown = 3;
    if (target.kind == Target::Dropped) {
      link_.error(site.place(), "'{}' is in a discarded section", site.symbol_name());
      return false;
    }
    if (site.relocation.getSymbol() == 0 || site.symbol().getBinding() == elf::STB_WEAK) return true;
    References& references = undefined_[site.symbol_name()];
    if (references.count++ == 0) undefined_in_order_.push_back(site.symbol_name());
    if (references.count <= kReferencesShown) references.first.push_back(site);
    return false;
  }

  // Such a symbol would count from zero, where the code is.
  [[gnu::cold]] void report_unallocated(const Site& site, const OutputSection& section) {
    link_.error(site.place(), "'{}' is in '{}', which is not loaded; give that section the flag \"a\"",
                site.symbol_name(), section.name);
  }

  [[gnu::cold]] void report_wrong_space(const Site& site, const isa::RelocationInfo& info, const Target& target) {
    std::vector<std::string_view> allowed;
    for (const Memory& space : link_.spaces) {
      if (info.spaces.contains(*space.space)) allowed.push_back(space.name);
    }
    link_.error(site.place(), "'{}' is in {} memory, but this operand needs an address in {} memory",
                site.symbol_name(), link_.space_name(target.section->space), join(allowed, " or "));
  }

  [[gnu::cold]] void report_misfit(const Site& site, const isa::RelocationInfo& info, int64_t value) {
    const isa::Field& field = info.field;
    link_.error(site.place(), "{} for '{}' is {}, but must be {}", info.name, site.symbol_name(), value,
                field.range.contains(value) ? format("a multiple of {}", field.scale)
                                            : format("from {} to {}", field.range.min, field.range.max));
  }

  Link& link_;
  std::array<const isa::RelocationInfo*, 256> kinds_{};  // By number.
  std::map<std::string_view, References> undefined_;
  std::vector<std::string_view> undefined_in_order_;
};

void write_filling(const Filling& filling, uint8_t* section) {
  for (uint64_t index = 0; index < filling.size; ++index) {
    section[filling.offset + index] = filling.pattern.bytes[index % filling.pattern.length];
  }
}

}  // namespace

void write_sections(Link& link, std::span<const Destination> destinations) {
  Relocator relocator(link);
  for (const auto& [section, bytes] : destinations) {
    for (const Filling& filling : section->fillings) write_filling(filling, bytes);
    for (const InputSection* input : section->all_inputs()) {
      relocator.write(*input, bytes + static_cast<uint32_t>(input->address - section->address));
    }
  }
  relocator.report_undefined_symbols();
  link.diagnostics.throw_if_errors();
}

}  // namespace npu::link
