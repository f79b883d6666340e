// Gaps usually lie at a model's ends: a front end that makes a spectrogram, or a detector's search for boxes. So the
// earlier gaps are taken to come before the part that compiles, and the later ones after it. Of the places to divide
// them, the one that keeps the most work wins.
#include "codegen/import/refusal.h"

#include <algorithm>

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>

#include "codegen/import/names.h"
#include "support/base/diagnostic.h"
#include "support/base/shell.h"
#include "support/base/text.h"

namespace npu {
namespace {

using Gaps = std::span<const Flow::Step* const>;

constexpr size_t kMaxDivisions = 64;  // Each one that is tried costs a walk over the graph.
constexpr size_t kMaxListedTensors = 3;

std::vector<ir::TensorId> outputs_of(Gaps gaps) {
  std::vector<ir::TensorId> ids;
  for (const Flow::Step* gap : gaps) llvm::append_range(ids, gap->outputs);
  return ids;
}

class CutFinder {
 public:
  CutFinder(const Flow& flow, const Cut& wanted)
      : flow_(flow), wanted_(wanted), given_(flow.mark(wanted.inputs)), needed_(flow.upstream(wanted.outputs, given_)) {
    for (const Flow::Step& step : flow.steps()) {
      if (step.gap != nullptr && is_needed(step)) gaps_.push_back(&step);
    }
  }

  Gaps gaps() const { return gaps_; }

  std::optional<Cut> largest_cut() const {
    std::optional<Cut> best;
    int64_t most = 0;
    const size_t divisions = std::min(gaps_.size(), kMaxDivisions);
    for (size_t i = 0; i <= divisions; ++i) {
      const size_t count = gaps_.size() * i / divisions;
      Cut cut = cut_between(gaps().first(count), gaps().subspan(count));
      if (const int64_t kept = work_in(cut); kept > most) {
        most = kept;
        best = std::move(cut);
      }
    }
    return best;
  }

 private:
  bool is_needed(const Flow::Step& step) const {
    return std::ranges::any_of(step.outputs, [&](ir::TensorId id) { return needed_[id] && !given_[id]; });
  }

  Cut cut_between(Gaps before, Gaps after) const {
    Cut cut = {wanted_.inputs};
    std::ranges::copy_if(outputs_of(before), std::back_inserter(cut.inputs), [&](auto id) { return !given_[id]; });
    const Flow::Marks stops = flow_.mark(cut.inputs);
    cut.outputs = last_tensors_before(flow_.downstream(outputs_of(after), stops), stops);
    const Flow::Marks reached = flow_.upstream(cut.outputs, stops);
    std::erase_if(cut.inputs, [&](ir::TensorId id) { return !reached[id]; });
    return cut;
  }

  // What operators make that is wanted, or is read by a step that is lost.
  std::vector<ir::TensorId> last_tensors_before(const Flow::Marks& lost, const Flow::Marks& stops) const {
    std::vector<ir::TensorId> candidates = wanted_.outputs;
    for (const Flow::Step& step : flow_.steps()) {
      const bool is_lost = std::ranges::any_of(step.outputs, [&](ir::TensorId id) { return lost[id]; });
      if (is_lost && is_needed(step)) llvm::append_range(candidates, step.inputs);
    }
    Flow::Marks is_available = flow_.mark({});
    for (const ir::Operator& op : flow_.graph().operators) {
      is_available[op.output] = needed_[op.output] && !lost[op.output] && !stops[op.output];
    }
    std::vector<ir::TensorId> ids;
    for (const ir::TensorId id : candidates) {
      if (is_available[id]) ids.push_back(id);
      is_available[id] = false;
    }
    return ids;
  }

  // In elements read.
  int64_t work_in(const Cut& cut) const {
    const Flow::Marks stops = flow_.mark(cut.inputs);
    const Flow::Marks kept = flow_.upstream(cut.outputs, stops);
    int64_t work = 0;
    for (const ir::Operator& op : flow_.graph().operators) {
      if (!kept[op.output] || stops[op.output]) continue;
      for (const ir::View* view : op.reads()) work += element_count(view->shape);
    }
    return work;
  }

  const Flow& flow_;
  const Cut& wanted_;
  Flow::Marks given_;
  Flow::Marks needed_;
  std::vector<const Flow::Step*> gaps_;
};

std::string spell_option(std::string_view option, const ir::Graph& graph, std::span<const ir::TensorId> ids) {
  const auto name = [&](ir::TensorId id) { return graph[id].name; };
  if (std::ranges::none_of(ids, [&](ir::TensorId id) { return llvm::is_contained(name(id), ','); })) {
    return format("{} {}", option, shell_word(join(ids, ",", name)));
  }
  return join(ids, " ", [&](ir::TensorId id) { return format("{} {}", option, shell_word(name(id))); });
}

std::string describe(const ir::Graph& graph, const Cut& cut, const Cut& wanted) {
  const bool ends_early = cut.outputs != wanted.outputs;
  const bool starts_late =
      std::ranges::any_of(cut.inputs, [&](ir::TensorId id) { return !llvm::is_contained(wanted.inputs, id); });
  const std::string inputs = cut.inputs.empty() ? "" : spell_option("--inputs", graph, cut.inputs) + " ";
  const std::string_view where = !starts_late ? "before" : ends_early ? "between" : "after";
  return format("the part {} them compiles, with {}{}", where, inputs, spell_option("--outputs", graph, cut.outputs));
}

// The tensors that the gaps make, by what they lack. A gap with no fault of its own counts only if none has one.
auto sort_by_fault(Gaps gaps) {
  const bool has_reasons =
      std::ranges::any_of(gaps, [](const Flow::Step* step) { return step->gap->reason.has_value(); });
  llvm::MapVector<std::string, std::vector<std::string>, llvm::StringMap<unsigned>> tensors;
  for (const Flow::Step* step : gaps) {
    const Gap& gap = *step->gap;
    if (has_reasons && !gap.reason) continue;
    const std::string reason = gap.reason.value_or("with shapes that only an unsupported operator could give");
    tensors[reason.empty() ? gap.kind : format("{} {}", gap.kind, reason)].push_back(format("'{}'", gap.outputs[0]));
  }
  return tensors;
}

// A result of an unsupported operator, for want of whose type a supported one could not be lowered.
std::optional<ir::TensorId> find_missing_type(const Flow& flow, Gaps gaps) {
  Flow::Marks is_missing = flow.mark({});
  for (const Flow::Step* step : gaps) {
    if (step->gap->reason) {
      for (const ir::TensorId id : step->outputs) is_missing[id] = !flow.has_type(id);
      continue;
    }
    const auto input = std::ranges::find_if(step->inputs, [&](ir::TensorId id) { return is_missing[id]; });
    if (input != step->inputs.end()) return *input;
  }
  return std::nullopt;
}

}  // namespace

void refuse_gaps(const Flow& flow, const Cut& wanted) {
  const CutFinder finder(flow, wanted);
  if (finder.gaps().empty()) return;
  const auto faults = sort_by_fault(finder.gaps());
  Diagnostics diagnostics;
  diagnostics.error({}, "the model needs what is not supported: {}",
                    join(faults, ", ", [](const auto& fault) { return fault.first; }));
  for (const auto& [what, tensors] : faults) {
    const size_t listed = std::min(tensors.size(), kMaxListedTensors);
    const std::string others = listed < tensors.size() ? format(" and {} more", tensors.size() - listed) : "";
    diagnostics.add(
        {Severity::Note, {}, format("{}: {}{}", what, join(std::span(tensors).first(listed), ", "), others)});
  }
  if (const std::optional<Cut> cut = finder.largest_cut()) {
    diagnostics.add({Severity::Note, {}, describe(flow.graph(), *cut, wanted)});
  }
  if (const std::optional<ir::TensorId> id = find_missing_type(flow, finder.gaps())) {
    const std::string cause = describe_missing_type(flow.graph()[*id].name);
    diagnostics.add({Severity::Note, {}, format("a part after them cannot be cut out, since {}", cause)});
  }
  diagnostics.throw_if_errors();
}

}  // namespace npu
