#include "asm/schedule/scheduler.h"

#include <numeric>
#include <tuple>
#include <utility>

#include "asm/schedule/overlap.h"
#include "support/base/diagnostic.h"
#include "support/base/pages.h"

namespace npu::schedule {
namespace {

using Kind = Synchronization::Kind;

std::vector<Synchronization> wait_for_each_instruction(std::span<const Statement> code) {
  std::vector<Synchronization> added;
  for (uint32_t at = 0; at < code.size(); ++at) {
    if (code[at].info == nullptr || code[at].info->engine == isa::kScalarUnit) continue;
    const Channel channel{code[at].info->engine, isa::kScalarUnit};
    added.push_back({at + 1, at, Kind::Signal, channel.producer, channel.event()});
    added.push_back({at + 1, at, Kind::Wait, channel.consumer, channel.event()});
  }
  return added;
}

bool goes_first(const Synchronization& a, const Synchronization& b) {
  return a.before == b.before && std::tuple(a.kind, a.event) < std::tuple(b.kind, b.event);
}

// A counting sort by statement, which keeps the time linear. No statement has more than a few for each event.
std::vector<Synchronization> in_order(std::span<const Synchronization> added, size_t statement_count) {
  std::vector<uint32_t> ends(statement_count + 1);
  for (const Synchronization& each : added) ++ends[each.before];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32_t{0});
  std::vector<Synchronization> sorted;
  reserve_in_huge_pages(sorted, added.size());
  sorted.resize(added.size());
  for (const Synchronization& each : added) {
    uint32_t at = ends[each.before]++;
    for (sorted[at] = each; at > 0 && goes_first(each, sorted[at - 1]); --at) std::swap(sorted[at], sorted[at - 1]);
  }
  return sorted;
}

}  // namespace

void require_schedulable(const isa::Isa& isa) {
  if (isa.engines.size() <= kMaxEngines && isa.event_count >= kChannelCount) return;
  fail("the scheduler needs at most {} engines and at least {} events, but '{}' has {} and {}; use '.sync manual'",
       kMaxEngines, kChannelCount, isa.name, isa.engines.size(), isa.event_count);
}

Result schedule(std::vector<Statement> code, std::span<const SymbolFacts> symbols, const isa::Cpu& cpu,
                const Options& options) {
  Structure structure = find_structure(code, symbols, *cpu.isa);
  if (!structure.problems.empty()) return {.problems = std::move(structure.problems)};
  Additions added = options.mode == Mode::Serial ? Additions{wait_for_each_instruction(code)}
                                                 : overlap(code, structure, symbols, cpu, options.wants_remarks);
  std::vector<Synchronization> sorted = in_order(added.synchronizations, code.size());
  return {.code = std::move(code), .synchronizations = std::move(sorted), .remarks = std::move(added.remarks)};
}

}  // namespace npu::schedule
