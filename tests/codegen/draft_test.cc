// What a model with gaps is refused with. The cut that each refusal offers must compile.
#include "codegen/import/draft.h"

#include <algorithm>

#include "codegen/text/nir.h"
#include "support/base/text.h"
#include "tests/harness/testing.h"

namespace npu::testing {
namespace {

// Each operator that is named in `kinds` becomes a gap of that kind.
Draft draft_of(std::string_view statements, const std::map<std::string, std::string>& kinds) {
  Draft draft = {nir::parse(format("nir 1\ninput x: i32[64]\n{}", statements), "a.nir")};
  const ir::Graph& graph = draft.graph;
  for (const ir::Operator& op : graph.operators) {
    if (!kinds.contains(op.name())) continue;
    Gap& gap = draft.gaps.emplace_back(Gap{kinds.at(op.name()), "", {}, {graph[op.output].name}});
    for (const ir::View* view : op.reads()) gap.inputs.push_back(graph[view->tensor].name);
  }
  std::erase_if(draft.graph.operators, [&](const ir::Operator& op) { return kinds.contains(op.name()); });
  return draft;
}

std::string refusal(const Draft& draft, const ImportOptions& options = {}) {
  return error_of([&] { finish(draft, options); });
}

constexpr std::string_view kChain = "a = x + 1\nb = a + 1\nc = b + 1\nd = c + 1\ne = d + 1\nf = e + 1\noutput f";

TEST_CASE("a refusal offers the part before, after or between the gaps") {
  const Draft post = draft_of(kChain, {{"e", "NMS"}});
  CHECK(refusal(post) ==
        "npu: error: the model needs what is not supported: NMS\n"
        "npu: note: NMS: 'e'\n"
        "npu: note: the part before them compiles, with --outputs d\n");
  CHECK(refusal(post, {.outputs = {"d"}}) == "");

  const Draft pre = draft_of(kChain, {{"b", "FFT"}});
  CHECK_CONTAINS(refusal(pre), "the part after them compiles, with --inputs b --outputs f\n");
  CHECK(refusal(pre, {.inputs = {"b"}, .outputs = {"f"}}) == "");

  const Draft both = draft_of(kChain, {{"a", "FFT"}, {"e", "NMS"}, {"f", "NMS"}});
  CHECK_CONTAINS(refusal(both), "not supported: FFT, NMS\n");
  CHECK_CONTAINS(refusal(both), "NMS: 'e', 'f'\n");
  CHECK_CONTAINS(refusal(both), "the part between them compiles, with --inputs a --outputs d\n");
  CHECK(refusal(both, {.inputs = {"a"}, .outputs = {"d"}}) == "");
}

TEST_CASE("only the gaps that an output needs count, also through a state") {
  CHECK(refusal(draft_of("a = x + 1\nb = x + 2\noutput b", {{"a", "FFT"}})) == "");
  CHECK_CONTAINS(refusal(draft_of("state s: i32[64]\na = x + 1\nb = s + 2\nnext s = a\noutput b", {{"a", "FFT"}})),
                 "not supported: FFT\n");
  CHECK(refusal(draft_of("a = x + 1\noutput a", {{"a", "FFT"}})).find("compiles") == std::string::npos);
}

TEST_CASE("a gap that only follows another is not listed, and a tensor with no type cannot be an input") {
  Draft draft = draft_of("a = x + 1\noutput a", {});
  draft.graph.outputs = {};
  draft.outputs = {"sum"};
  draft.gaps = {{"TOPK", "with k = 0", {"a"}, {"top"}}, {"ADD", std::nullopt, {"top"}, {"sum"}}};
  CHECK_CONTAINS(refusal(draft), "not supported: TOPK with k = 0\n");
  CHECK_CONTAINS(refusal(draft, {.inputs = {"top"}}), "the model gives no type and shape for 'top'");
}

TEST_CASE("the cut is quoted for a shell, and a name may hold a comma") {
  const Draft spaced = draft_of("\"it's;a\" = x + 1\nb = x + 2\ny = \"it's;a\" + b\noutput y", {{"y", "NMS"}});
  CHECK_CONTAINS(refusal(spaced), R"(with --outputs 'it'\''s;a,b')");
  CHECK(finish(spaced, {.outputs = {"it's;a,b"}}).outputs.size() == 2);

  const Draft commas = draft_of("\"a,b\" = x + 1\nb = x + 2\ny = \"a,b\" + b\noutput y", {{"y", "NMS"}});
  CHECK_CONTAINS(refusal(commas), "with --outputs a,b --outputs b\n");
  CHECK(finish(commas, {.outputs = {"a,b", "b"}}).outputs.size() == 2);
}

TEST_CASE("part of a long name is a hint") {
  const Draft draft = draft_of("\"model/head/logits;bias\" = x + 1\noutput \"model/head/logits;bias\"", {});
  CHECK_CONTAINS(refusal(draft, {.outputs = {"logits"}}), "did you mean 'model/head/logits;bias'?");
}

}  // namespace
}  // namespace npu::testing
