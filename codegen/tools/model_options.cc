#include "codegen/tools/model_options.h"

#include <algorithm>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>

#include "codegen/import/import.h"
#include "codegen/text/nir.h"
#include "support/base/file.h"
#include "support/base/text.h"
#include "support/base/tool.h"

namespace npu {
namespace {

namespace cl = llvm::cl;

constexpr std::string_view kImport = "import";
constexpr std::string_view kAll = "all";

const cl::cat ours(tool_options());
cl::list<std::string> shapes("shape", cl::value_desc("NAME=1x3x224x224"), ours,
                             cl::desc("The shape of an input that the model leaves open"));
cl::list<std::string> inputs("inputs", cl::value_desc("A,B,..."), cl::desc("Start at these tensors"), ours);
cl::list<std::string> outputs("outputs", cl::value_desc("A,B,..."), cl::desc("End at these tensors"), ours);
cl::list<std::string> states("state", cl::value_desc("OUT=IN"), ours,
                             cl::desc("Feed an output back as the next sample's input"));
cl::list<std::string> kernels("kernel", cl::value_desc("NAME=kernel.s,spec.nir"), ours,
                              cl::desc("Run this on the NPU in place of an operator, and its specification elsewhere"));
cl::list<std::string> include_folders("I", cl::Prefix, cl::value_desc("FOLDER"), ours,
                                      cl::desc("Look here for what hand-written assembly includes"));
cl::opt<Precision> precision("precision", cl::desc("What float layers multiply"), cl::init(Precision::F32), ours,
                             cl::values(clEnumValN(Precision::F32, "f32", "The model's own numbers (the default)"),
                                        clEnumValN(Precision::BF16, "bf16", "Those rounded to bfloat16")));
cl::opt<Rounding> rounding("rounding", cl::desc("How quantized fully connected layers of TFLite round"), ours,
                           cl::init(Rounding::TfliteMicro),
                           cl::values(clEnumValN(Rounding::TfliteMicro, "tflite-micro", "Twice (the default)"),
                                      clEnumValN(Rounding::LiteRt, "litert", "Once")));
cl::opt<bool> no_fuse("no-fuse", cl::desc("Keep each step of an operator apart, in memory"), ours);
cl::list<std::string> printed_passes("print-after", cl::CommaSeparated, cl::value_desc("PASS"), ours,
                                     cl::desc("Print the IR to standard error after import, a pass, or all"));

// "1x3x224x224", or "[1, 3, 224, 224]" as messages have it.
std::optional<Shape> parse_shape(llvm::StringRef text) {
  const llvm::StringRef separators = "xX,";
  text = text.trim("[]() ");
  Shape shape;
  while (!text.empty()) {
    if (text.consumeInteger(10, shape.emplace_back()) || shape.back() < 1) return std::nullopt;
    text = text.ltrim();
    if (!text.empty() && !separators.contains(text.front())) return std::nullopt;
    text = text.substr(1).ltrim();
  }
  return shape;
}

// A name may hold '=' too, and a path seldom does.
KernelOption parse_kernel(const std::string& text) {
  const auto [before, specification] = llvm::StringRef(text).rsplit(',');
  const auto [name, path] = before.rsplit('=');
  if (name.empty() || path.empty() || specification.empty()) {
    throw UsageError(format("--kernel takes NAME=kernel.s,spec.nir, not '{}'", text));
  }
  if (path.ends_with_insensitive(".nir") || specification.ends_with_insensitive(".s")) {
    throw UsageError(format(
        "--kernel takes the kernel first and then its specification, as in NAME=kernel.s,spec.nir, not '{}'", text));
  }
  return {name.str(), path.str(), specification.str()};
}

void print_if_chosen(std::string_view pass, const ir::Graph& graph) {
  if (!llvm::is_contained(printed_passes, pass) && !llvm::is_contained(printed_passes, kAll)) return;
  llvm::errs() << format("# After {}:\n{}\n", pass, nir::print(graph, nir::LargeConstants::LeftOut));
}

}  // namespace

ImportOptions chosen_import_options() {
  ImportOptions options = {.inputs = inputs, .outputs = outputs, .precision = precision, .rounding = rounding};
  for (const std::string& text : shapes) {
    const auto [name, extents] = llvm::StringRef(text).rsplit('=');
    const std::optional<Shape> shape = parse_shape(extents);
    if (extents.empty() || !shape) throw UsageError(format("--shape takes NAME=1x3x224x224, not '{}'", text));
    if (!options.shapes.emplace(name, *shape).second) throw UsageError(format("--shape has '{}' twice", name.str()));
  }
  for (const std::string& text : states) {
    const auto [output, input] = llvm::StringRef(text).split('=');
    if (output.empty() || input.empty()) throw UsageError(format("--state takes OUT=IN, not '{}'", text));
    options.states.push_back({output.str(), input.str()});
  }
  for (const std::string& text : kernels) {
    const KernelOption kernel = parse_kernel(text);
    if (std::ranges::count(options.kernels, kernel.name, &KernelOption::name) > 0)
      throw UsageError(format("--kernel has '{}' twice", kernel.name));
    options.kernels.push_back(kernel);
  }
  return options;
}

PassOptions chosen_pass_options() {
  std::vector<std::string_view> known = pass_names();
  known.insert(known.begin(), {kAll, kImport});
  for (const std::string& pass : printed_passes) {
    if (llvm::is_contained(known, pass)) continue;
    throw UsageError(format("there is no pass '{}'; --print-after takes {}", pass, join(known, ", ")));
  }
  return {.fuses = !no_fuse, .after_each = print_if_chosen};
}

std::vector<std::string> chosen_include_folders() { return include_folders; }

Model read_chosen_model(const std::string& path) { return parse_chosen_model(read_file(path).bytes(), path); }

Model parse_chosen_model(ByteSpan bytes, const std::string& path) {
  Model model = {.files = {path}};
  model.graph = parse_model(bytes, path, chosen_import_options(), &model.files);
  print_if_chosen(kImport, model.graph);
  return model;
}

}  // namespace npu
