// Everything about output sections that does not depend on addresses: their kind and space, which follow from what is
// in them; their regions; and where in the script's order the orphans belong.
#include <algorithm>
#include <map>

#include "asm/link/passes.h"
#include "asm/object/conventions.h"
#include "support/base/text.h"

namespace npu::link {
namespace {

// Of sections in global memory, in the order in which they are usually laid out.
enum class Kind { Code, Constants, State, Arena };

template <typename Command>
bool has_command(const OutputSection& section) {
  return std::ranges::any_of(section.rule->commands,
                             [](const auto& one) { return std::holds_alternative<Command>(one); });
}

// A section with no inputs holds the script's own data, or reserves memory. Its name says where.
void classify_by_rule(const Link& link, OutputSection& section) {
  const bool is_constant = has_command<script::Datum>(section) || section.name == ".rodata";
  section.flags = elf::SHF_ALLOC | (section.name == ".text" ? elf::SHF_EXECINSTR : is_constant ? 0U : elf::SHF_WRITE);
  section.space = object::usual_section(*link.cpu.isa, section.name).space;
}

void classify(Link& link, OutputSection& section) {
  const std::vector<InputSection*> inputs = section.all_inputs();
  if (inputs.empty()) classify_by_rule(link, section);
  if (has_command<script::Datum>(section)) section.type = elf::SHT_PROGBITS;
  for (const InputSection* input : inputs) {
    const elf::Section& header = *input->header;
    section.flags |= header.flags & (elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_EXECINSTR);
    if (section.type == elf::SHT_NOBITS) section.type = header.type;
    if (input == inputs.front()) section.space = header.space;
    if (header.space == section.space) continue;
    link.script_error(section.name, "'{}' mixes two address spaces: {} is in {} memory, and {} is in {} memory",
                      section.name, inputs.front()->describe(), link.space_name(section.space), input->describe(),
                      link.space_name(header.space));
    break;
  }
  if (!section.rule->is_loaded) section.type = elf::SHT_NOBITS;

  const auto port = std::ranges::find_if(inputs, &InputSection::is_port);
  if (port != inputs.end() && (section.type != elf::SHT_NOBITS || section.space != kGlobalSpace)) {
    link.script_error(section.name, "'{}' holds the port {}, so it must be in global memory and have no contents",
                      section.name, (*port)->describe());
  }
}

Kind kind_of(const OutputSection& section) {
  if (section.is_code()) return Kind::Code;
  if ((section.flags & elf::SHF_WRITE) == 0) return Kind::Constants;
  const bool is_empty_data = section.name == ".data" && section.all_inputs().empty();
  return section.type != elf::SHT_NOBITS || is_empty_data ? Kind::State : Kind::Arena;
}

//===-- Regions -----------------------------------------------------------===//

Memory* find_region(Link& link, std::string_view name) {
  if (name.empty()) return nullptr;
  if (const auto found = link.regions_by_name.find(name); found != link.regions_by_name.end()) return found->second;
  std::vector<std::string_view> names;
  names.reserve(link.regions.size());
  for (const Memory& region : link.regions) names.push_back(region.name);
  link.script.fail_at(name, "there is no region '{}'{}", name, did_you_mean(name, names));
}

void name_region(Link& link, std::string_view name, Memory* region) {
  if (!link.regions_by_name.emplace(name, region).second) link.script.fail_at(name, "there are two regions '{}'", name);
}

void declare_memories(Link& link) {
  constexpr size_t kMaxRegions = 256;
  for (size_t index = 0; index < link.cpu.isa->spaces.size(); ++index) {
    const isa::SpaceInfo& space = link.cpu.isa->spaces[index];
    link.spaces.push_back({space.name, {}, index, space.origin, static_cast<uint64_t>(link.cpu.space_bytes(index))});
  }
  for (const script::Statement& statement : link.script.statements) {
    if (const auto* region = std::get_if<script::Region>(&statement)) {
      if (link.regions.size() == kMaxRegions)
        link.script.fail_at(region->name, "there may be at most {} regions", kMaxRegions);
      name_region(link, region->name, &link.regions.emplace_back(Memory{region->name, region->attributes}));
    }
  }
  for (const script::RegionAlias& alias : link.script.aliases)
    name_region(link, alias.alias, find_region(link, alias.region));
}

void claim(Link& link, Memory* region, std::string_view mention, SpaceId space, const OutputSection& section) {
  if (region == nullptr) return;
  if (!region->space) region->space = space;
  if (region->space == space) return;
  link.script_error(mention, "the region '{}' is in {} memory, but '{}' needs {} memory here", region->name,
                    link.space_name(*region->space), section.name, link.space_name(space));
}

void bind_named_regions(Link& link) {
  std::vector<OutputSection*> without_inputs;
  for (OutputSection& section : link.sections) {
    const script::OutputRule& rule = *section.rule;
    section.load_region = find_region(link, rule.load_region);
    section.region = rule.region.empty() && rule.address.empty() ? section.load_region : find_region(link, rule.region);
    if (section.region == nullptr && section.load_region == nullptr) continue;
    if (section.space != kGlobalSpace && rule.region.empty()) section.region = nullptr;

    claim(link, section.load_region, rule.load_region, kGlobalSpace, section);
    if (section.all_inputs().empty()) {
      without_inputs.push_back(&section);
    } else {
      claim(link, section.region, rule.region, section.space, section);
    }
  }
  for (OutputSection* section : without_inputs) {
    if (section->region != nullptr) section->space = section->region->space.value_or(section->space);
    claim(link, section->region, section->rule->region, section->space, *section);
  }
}

// "rx" takes a section that is read-only or executable; "rx!w" does so unless it is writable.
bool attributes_take(std::string_view attributes, const OutputSection& section) {
  std::string traits = (section.flags & elf::SHF_WRITE) != 0 ? "aw" : "ar";
  if (section.is_code()) traits += 'x';
  if (section.type != elf::SHT_NOBITS) traits += "il";

  bool is_taken = false;
  bool is_inverted = false;
  for (const char letter : attributes) {
    is_inverted ^= letter == '!';
    if (traits.find(static_cast<char>(std::tolower(letter))) == std::string::npos) continue;
    if (is_inverted) return false;
    is_taken = true;
  }
  return is_taken;
}

// A section that names no region takes the first that suits it. It is stored in the region where the section before it
// is, if the two run in the same one.
void bind_other_regions(Link& link) {
  const OutputSection* last = nullptr;
  for (const PlanStep& step : link.plan) {
    OutputSection* const* found = std::get_if<OutputSection*>(&step);
    if (found == nullptr || !(*found)->is_allocated() || (*found)->is_own_port) continue;
    OutputSection& section = **found;
    const bool is_free = section.rule->address.empty();
    if (is_free && section.load_region == nullptr && section.rule->load_address.empty() && last != nullptr &&
        last->region == section.region && last->space == section.space) {
      section.load_region = last->load_region;
    }
    last = &section;
    if (!is_free || section.region != nullptr || section.space != kGlobalSpace) continue;
    const auto suitable = std::ranges::find_if(link.regions, [&](const Memory& region) {
      return region.space.value_or(kGlobalSpace) == kGlobalSpace && attributes_take(region.attributes, section);
    });
    if (suitable != link.regions.end()) section.region = &*suitable;
  }
}

//===-- Order -------------------------------------------------------------===//

class Planner {
 public:
  explicit Planner(Link& link) : link_(link), plan_(link.plan) {}

  void operator()(const script::OutputRule& rule) {
    if (rule.name != script::kDiscard) insert(plan_.end(), *link_.sections_by_name.at(rule.name));
  }

  void operator()(const auto& statement) { plan_.emplace_back(&statement); }

  // An orphan follows the last section of its own kind, or else of the nearest kind before, and shares its region.
  void add_orphan(OutputSection& orphan) {
    auto next = last_of_kind_.upper_bound(key_of(orphan));
    if (!has_anchor(orphan) || next == last_of_kind_.begin() || std::prev(next)->first.first != orphan.space) {
      return insert(plan_.end(), orphan);
    }
    const Position anchor = std::prev(next)->second;
    orphan.region = std::get<OutputSection*>(*anchor)->region;
    insert(std::find_if(std::next(anchor), plan_.end(), affects_addresses), orphan);
  }

 private:
  using Position = std::list<PlanStep>::iterator;
  using Key = std::pair<SpaceId, Kind>;

  static Key key_of(const OutputSection& section) {
    return {section.space, section.space == kGlobalSpace ? kind_of(section) : Kind::Arena};
  }

  static bool has_anchor(const OutputSection& section) { return section.is_allocated() && !section.is_own_port; }

  static bool affects_addresses(const PlanStep& step) {
    const auto* const* assignment = std::get_if<const script::Assignment*>(&step);
    return std::holds_alternative<OutputSection*>(step) ||
           (assignment != nullptr && (*assignment)->symbol == script::kDot);
  }

  void insert(Position before, OutputSection& section) {
    const Position position = plan_.insert(before, &section);
    if (has_anchor(section)) last_of_kind_[key_of(section)] = position;
  }

  Link& link_;
  std::list<PlanStep>& plan_;
  std::map<Key, Position> last_of_kind_;
};

}  // namespace

void plan_sections(Link& link) {
  for (OutputSection& section : link.sections) classify(link, section);
  declare_memories(link);
  bind_named_regions(link);
  link.diagnostics.throw_if_errors();

  Planner planner(link);
  for (const script::Statement& statement : link.script.statements) std::visit(planner, statement);
  for (OutputSection& section : link.sections) {
    if (section.is_orphan() && !section.inputs.back().empty()) planner.add_orphan(section);
  }
  bind_other_regions(link);
}

}  // namespace npu::link
