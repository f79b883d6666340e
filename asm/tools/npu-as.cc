// The assembler's command line. docs/assembler.md is its manual.
#include <algorithm>

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Path.h>

#include "asm/assemble/assembler.h"
#include "asm/disassemble/disassembler.h"
#include "isa/lib/cpu_option.h"
#include "support/base/depfile.h"
#include "support/base/file.h"
#include "support/base/tool.h"

namespace npu {
namespace {

namespace cl = llvm::cl;

const cl::cat kCategory(tool_options());
cl::opt<std::string> input(cl::Positional, cl::desc("[source, or - for standard input]"), cl::init("-"), kCategory);
cl::opt<std::string> output("o", cl::Prefix, cl::value_desc("file"), kCategory,
                            cl::desc("Where to write (default: a.out, or standard output with -S)"));
cl::opt<unsigned> optimization("O", cl::Prefix, cl::init(1), cl::value_desc("level"), kCategory,
                               cl::desc("-O0 runs one instruction at a time; any other level overlaps the engines"));
cl::opt<bool> remarks("Rpass-missed", cl::desc("Say where the scheduler missed overlap, and why"), kCategory);
cl::opt<bool> debug_lines("g", cl::desc("Record source lines as DWARF"), kCategory);
cl::opt<bool> print_source("S", cl::desc("Write the scheduled source in place of an object"), kCategory);
cl::list<std::string> include_folders("I", cl::Prefix, cl::value_desc("folder"), kCategory,
                                      cl::desc("Look here for .include and .incbin"));
cl::list<std::string> definitions("defsym", cl::value_desc("name=value"), cl::desc("Define a symbol"), kCategory);
cl::opt<bool> write_depfile("MD", cl::desc("Write the files read as a make rule, beside the output"), kCategory);
cl::opt<std::string> depfile("MF", cl::value_desc("file"), cl::desc("Write that rule to this file"), kCategory);
cl::opt<bool> fatal_warnings("fatal-warnings", cl::desc("Fail if there are warnings"), kCategory);

assemble::Options chosen_options() {
  return {.cpu = isa::chosen_cpu(),
          .cpu_is_fixed = isa::chosen_configuration().has_value(),
          .overlap = optimization != 0,
          .remarks = remarks,
          .debug_lines = debug_lines,
          .include_folders = include_folders,
          .definitions = definitions};
}

std::string output_path() {
  if (!output.empty()) return output;
  return print_source ? "-" : "a.out";
}

// Empty if none is wanted.
std::string depfile_path() {
  if (!depfile.empty() || !write_depfile) return depfile;
  if (output_path() == "-") throw UsageError("-MD needs -o or -MF");
  llvm::SmallString<256> path(output_path());
  llvm::sys::path::replace_extension(path, "d");
  return std::string(path);
}

ExitStatus run(Diagnostics& diagnostics) {
  const std::string target = output_path();
  const std::string rule_path = depfile_path();
  if (rule_path == target) throw UsageError("the output and the depfile are the same file");
  const assemble::Options options = chosen_options();
  const FileContents source = read_file(input);
  const std::string name = input == "-" ? "<stdin>" : input.getValue();
  assemble::Result result = assemble::assemble({name, source.text()}, options, diagnostics);
  const auto is_warning = [](const Diagnostic& diagnostic) { return diagnostic.severity == Severity::Warning; };
  if (fatal_warnings && std::ranges::any_of(diagnostics.all(), is_warning))
    fail("warnings are errors under --fatal-warnings");

  if (input != "-") result.files_read.insert(result.files_read.begin(), input);
  const std::vector<std::string> sources = isa::with_cpu_file(result.files_read);
  std::vector<std::string> outputs{target, rule_path};
  std::erase(outputs, "");
  refuse_clashing_outputs(outputs, sources);

  const Bytes elf = object::write_elf(result.object);
  if (!rule_path.empty()) write_file(rule_path, make_rule(target, sources));
  if (print_source) {
    write_file(target, disassemble::disassemble(elf, name, {}));
  } else {
    write_file(target, elf);
  }
  return ExitStatus::Success;
}

}  // namespace
}  // namespace npu

int main(int argc, char** argv) { return npu::run_tool(argc, argv, "Assembles NPU source into an object.", npu::run); }
