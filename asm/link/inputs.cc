// Decides which files are linked, and which definition each symbol gets.
//
// A member of an archive is linked when it defines a symbol that is required and undefined. Members come in the order
// in which GNU ld takes them: it sweeps an archive from front to back until nothing more is needed. Unlike GNU ld, we
// also go back to earlier archives, so their order on the command line does not matter.
#include <map>

#include "asm/link/passes.h"
#include "asm/object/archive.h"
#include "isa/lib/configuration.h"
#include "support/executable/records.h"

namespace npu::link {
namespace {

class Loader {
 public:
  explicit Loader(Link& link) : link_(link) {}

  void load(const Input& input) {
    const std::string path = input.is_library ? link_.files.find_library(input.name) : input.name;
    const ByteSpan bytes = link_.files.read(path);
    if (object::is_archive(bytes)) {
      load_archive(bytes, path, input.whole_archive);
    } else {
      add(open(bytes, path));
    }
    add_wanted_members();
  }

 private:
  InputFile& open(ByteSpan bytes, std::string path) {
    InputFile& file = link_.candidates.emplace_back(bytes, std::move(path));
    file.position = link_.candidates.size();
    if (file.elf.is_executable()) fail_at(file.elf.path(), "this is an executable, and only objects can be linked");
    return file;
  }

  void load_archive(ByteSpan bytes, const std::string& path, bool is_whole) {
    last_added_ = {0, link_.candidates.size()};
    const auto read_file = [&](const std::string& member) { return link_.files.read(member); };
    for (const object::ArchiveMember& member : object::read_archive(bytes, path, read_file)) {
      InputFile& file = open(member.contents, format("{}({})", path, member.name));
      file.archive = path;
      file.member = member.name;
      is_whole ? add(file) : offer(file);
    }
  }

  void offer(InputFile& member) {
    for (uint32_t index = member.elf.first_global(); index < member.elf.symbol_count(); ++index) {
      const elf::Elf32_Sym entry = member.elf.symbol(index);
      if (entry.st_shndx == elf::SHN_UNDEF) continue;
      Symbol& symbol = link_.symbols.intern(member.elf.name_of(entry));
      if (symbol.definition != Symbol::None) continue;
      symbol.definition = Symbol::InArchive;
      symbol.file = &member;
      want_if_needed(symbol);
    }
  }

  void want_if_needed(Symbol& symbol) {
    if (symbol.definition != Symbol::InArchive || !symbol.is_required || symbol.is_assigned) return;
    const auto [sweep, position] = last_added_;
    wanted_.emplace(Turn{symbol.file->position > position ? sweep : sweep + 1, symbol.file->position}, &symbol);
  }

  void add_wanted_members() {
    while (!wanted_.empty()) {
      const auto [turn, symbol] = *wanted_.begin();
      wanted_.erase(wanted_.begin());
      if (symbol->definition != Symbol::InArchive) continue;  // A member before it had the symbol too.
      last_added_ = turn;
      add(*symbol->file);
    }
  }

  void add(InputFile& file) {
    check_machine(file);
    link_.objects.push_back(&file);
    file.sections.reserve(file.elf.sections().size());
    for (const elf::Section& header : file.elf.sections()) {
      if (header.space >= link_.cpu.isa->spaces.size()) file.elf.damaged("'{}' is in no known memory", header.name);
      file.sections.push_back({&file, &header});
    }

    file.globals.reserve(file.elf.symbol_count() - file.elf.first_global());
    for (uint32_t index = file.elf.first_global(); index < file.elf.symbol_count(); ++index) {
      const elf::Elf32_Sym entry = file.elf.symbol(index);
      Symbol& symbol = link_.symbols.intern(file.elf.name_of(entry));
      file.globals.push_back(&symbol);
      const bool is_weak = entry.getBinding() == elf::STB_WEAK;
      if (entry.st_shndx == elf::SHN_UNDEF) {
        use(symbol, is_weak);
      } else {
        define(symbol, file, index, is_weak ? Symbol::Weak : Symbol::Strong);
      }
    }
  }

  void use(Symbol& symbol, bool is_weak) {
    symbol.is_used = true;
    if (is_weak || symbol.is_required) return;
    symbol.is_required = true;
    want_if_needed(symbol);
  }

  void define(Symbol& symbol, InputFile& file, uint32_t index, Symbol::Definition strength) {
    if (strength > symbol.definition) {
      symbol.definition = strength;
      symbol.file = &file;
      symbol.index = index;
    } else if (strength == Symbol::Strong) {
      link_.error(describe_definition(file, index), "duplicate symbol '{}' in {}", symbol.name, file.elf.path());
      link_.note(describe_definition(*symbol.file, symbol.index), "it is also defined here, in {}",
                 symbol.file->elf.path());
    }
  }

  // The output needs the newest revision that any object does.
  void check_machine(const InputFile& file) {
    const Configuration stored = elf::read_configuration(file.elf);
    if (link_.cpu.isa != nullptr && stored == link_.cpu.configuration) return;
    const isa::Cpu cpu = isa::cpu_of(stored, file.elf.path());
    if (link_.options.machine) isa::require_machine(stored, *link_.options.machine, file.elf.path());
    Configuration& chosen = link_.cpu.configuration;
    if (link_.objects.empty()) {
      link_.cpu = cpu;
    } else if (const std::string difference = isa::machine_difference(stored, chosen); difference.empty()) {
      chosen.revision = std::max(chosen.revision, stored.revision);
    } else {
      fail_at(file.elf.path(), "built for {}, but {} was built for {}: {}", stored.name,
              link_.objects.front()->elf.path(), chosen.name, difference);
    }
  }

  using Turn = std::pair<int, uint32_t>;  // Which sweep, and the member's position.

  Link& link_;
  std::multimap<Turn, Symbol*> wanted_;
  Turn last_added_;
};

}  // namespace

void load_inputs(Link& link) {
  Loader loader(link);
  for (const Input& input : link.options.inputs) loader.load(input);
  for (const Input& input : link.script.inputs) loader.load(input);
  link.diagnostics.throw_if_errors();
  if (link.objects.empty())
    fail("there is nothing to link: no object was given, and no member of an archive is needed");
}

}  // namespace npu::link
