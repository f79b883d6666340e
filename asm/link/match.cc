// Sends each input section to the first rule of the script that matches it. One that no rule matches is an orphan, and
// goes to the output section of its own name; but an orphan port gets an output section to itself.
#include <algorithm>

#include "asm/link/passes.h"
#include "asm/link/rules.h"
#include "support/executable/records.h"

namespace npu::link {
namespace {

using script::Order;

OutputSection& add_output(Link& link, const script::OutputRule& rule, std::string_view name) {
  OutputSection& section = link.sections.emplace_back(OutputSection{&rule, name});
  section.inputs.resize(rule.commands.size() + 1);
  link.sections_by_name.emplace(name, &section);
  return section;
}

Rules declare_outputs(Link& link) {
  Rules rules(link.script);
  for (const script::Statement& statement : link.script.statements) {
    const auto* rule = std::get_if<script::OutputRule>(&statement);
    if (rule == nullptr) continue;
    if (link.sections_by_name.contains(rule->name))
      link.script.fail_at(rule->name, "'{}' is described twice", rule->name);
    OutputSection* output = rule->name == script::kDiscard ? nullptr : &add_output(link, *rule, rule->name);
    for (size_t slot = 0; slot < rule->commands.size(); ++slot) {
      if (const auto* input_rule = std::get_if<script::InputRule>(&rule->commands[slot])) {
        rules.add(*input_rule, output, slot);
      }
    }
  }
  return rules;
}

void adopt_orphan(Link& link, InputSection& input) {
  const auto named = link.sections_by_name.find(input.header->name);
  const bool is_new = named == link.sections_by_name.end() || input.is_port();
  input.output = is_new ? &add_output(link, kNoRule, input.header->name) : named->second;
  input.output->is_own_port |= input.is_port();
  input.output->inputs.back().push_back(&input);
}

bool is_linked(const elf::Section& header, const Options& options) {
  const bool strips_debug = options.strip_debug || options.strip_symbols;
  return !elf::is_file_table(header) && !(strips_debug && elf::is_debug_section(header));
}

// A script can neither move nor discard the records of ports and layers.
void match(Link& link, const Rules& rules, InputSection& input) {
  input.is_kept = input.is_port() || (input.header->flags & elf::SHF_GNU_RETAIN) != 0;
  const Rule* rule = elf::holds_records(*input.header) ? nullptr : rules.find(input);
  if (rule == nullptr) return adopt_orphan(link, input);
  input.is_kept |= rule->source->is_kept;
  input.output = rule->output;
  if (input.output != nullptr) input.output->inputs[rule->slot].push_back(&input);
}

std::strong_ordering compare(Order order, const InputSection& a, const InputSection& b) {
  if (order == Order::ByFile) return a.file->elf.path() <=> b.file->elf.path();
  if (order == Order::ByName) return a.header->name <=> b.header->name;
  return b.header->alignment <=> a.header->alignment;
}

void sort_matches(const Rule& rule) {
  std::ranges::stable_sort(rule.output->inputs[rule.slot], [&](const InputSection* a, const InputSection* b) {
    for (const Order order : rule.source->order) {
      if (const std::strong_ordering result = compare(order, *a, *b); std::is_neq(result)) return std::is_lt(result);
    }
    return false;
  });
}

}  // namespace

void match_sections(Link& link) {
  const Rules rules = declare_outputs(link);
  for (InputFile* file : link.objects) {
    for (InputSection& input : file->sections) {
      if (is_linked(*input.header, link.options)) match(link, rules, input);
    }
  }
  for (const Rule& rule : rules.all()) {
    if (rule.output != nullptr && !rule.source->order.empty()) sort_matches(rule);
  }
}

}  // namespace npu::link
