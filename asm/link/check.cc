// Finds what makes a finished layout impossible: memories that overflow, sections that overlap, and contents that
// nothing could put in place.
#include <algorithm>
#include <tuple>

#include "asm/link/passes.h"

namespace npu::link {
namespace {

// Returns whether everything lies inside.
bool check_fit(Link& link, const Memory& memory, std::string_view title, const std::vector<Extent>& extents) {
  constexpr size_t kLargestShown = 5;
  uint64_t end = 0;
  std::vector<const InputSection*> inputs;
  for (const Extent& extent : extents) {
    if (extent.address > memory.origin + memory.length && &extent == extents.data()) {
      link.script_error(extent.section->name, "{} is at {:#x}, but {} ends at {:#x}", extent.describe(), extent.address,
                        title, memory.origin + memory.length);
      return false;
    }
    if (extent.address < memory.origin) {
      link.script_error(extent.section->name, "{} is at {:#x}, but {} starts at {:#x}", extent.describe(),
                        extent.address, title, memory.origin);
      return false;
    }
    end = std::max(end, extent.end());
    for (const InputSection* input : extent.section->all_inputs()) inputs.push_back(input);
  }
  if (end <= memory.origin + memory.length) return true;

  link.error({}, "{} overflows by {} bytes: it has {}, and {} are needed", title, end - memory.origin - memory.length,
             memory.length, end - memory.origin);
  std::ranges::stable_sort(inputs, std::greater{}, [](const InputSection* input) { return input->header->size; });
  for (const InputSection* input : std::span(inputs).first(std::min(inputs.size(), kLargestShown))) {
    if (input->header->size > 0) link.note(input->describe(), "{} bytes", input->header->size);
  }
  if (memory.space.value_or(kGlobalSpace) != kGlobalSpace) {
    link.note({},
              "npu-as may fill this memory with copies of a kernel's buffers; '.budget BYTES, space={}' limits them",
              link.space_name(*memory.space));
  }
  return false;
}

void check_overlaps(Link& link, const std::vector<Extent>& extents) {
  const Extent* furthest = nullptr;
  for (const Extent& extent : extents) {
    if (furthest != nullptr && furthest->end() > extent.address) {
      link.error({}, "{} [{:#x}, {:#x}) overlaps {} [{:#x}, {:#x})", extent.describe(), extent.address, extent.end(),
                 furthest->describe(), furthest->address, furthest->end());
    }
    if (furthest == nullptr || extent.end() > furthest->end()) furthest = &extent;
  }
}

void check_on_chip_contents(Link& link, const OutputSection& section) {
  if (section.space == kGlobalSpace || !section.is_loaded()) return;
  if (section.load_region != nullptr || !section.rule->load_address.empty()) return;
  link.error({},
             "'{}' has contents, but {} memory starts out unwritten; keep them in global memory, or store them there "
             "with AT in a script",
             section.name, link.space_name(section.space));
}

}  // namespace

void check_layout(Link& link) {
  for (const OutputSection& section : link.sections) check_on_chip_contents(link, section);
  link.diagnostics.throw_if_errors();

  for (const Memory& region : link.regions) {
    check_fit(link, region, format("the region '{}'", region.name), link.extents_in(region));
  }
  link.diagnostics.throw_if_errors();

  for (const Memory& space : link.spaces) {
    const std::vector<Extent> extents = link.extents_in(space);
    if (check_fit(link, space, format("{} memory", space.name), extents)) check_overlaps(link, extents);
  }
  link.diagnostics.throw_if_errors();
}

}  // namespace npu::link
