// The linker's command line. docs/linker.md is its manual.
#include <algorithm>
#include <bit>
#include <map>

#include <llvm/Support/CommandLine.h>

#include "asm/link/linker.h"
#include "isa/lib/cpu_option.h"
#include "support/base/depfile.h"
#include "support/base/file.h"
#include "support/base/tool.h"

namespace npu {
namespace {

namespace cl = llvm::cl;
using link::OutputFormat;

const cl::cat kCategory(tool_options());

cl::list<std::string> files(cl::Positional, cl::desc("<objects and archives>"), kCategory);
cl::opt<std::string> output("o", cl::desc("The file to write (a.out)"), cl::value_desc("file"), cl::init("a.out"),
                            kCategory);
cl::list<std::string> scripts("T", cl::Prefix, cl::desc("Read a linker script"), cl::value_desc("file"), kCategory);
cl::alias long_scripts("script", cl::aliasopt(scripts), cl::NotHidden, cl::desc("The same as -T"));
cl::list<std::string> folders("L", cl::Prefix, cl::desc("Look here for libraries and scripts"),
                              cl::value_desc("folder"), kCategory);
cl::list<std::string> libraries("l", cl::Prefix, cl::desc("Link the archive libNAME.a"), cl::value_desc("name"),
                                kCategory);
cl::list<bool> whole_archive("whole-archive", cl::ValueDisallowed,
                             cl::desc("Link every member of the archives that follow"), kCategory);
cl::list<bool> no_whole_archive("no-whole-archive", cl::ValueDisallowed, cl::desc("End --whole-archive"), kCategory);
cl::opt<bool> start_group("start-group", cl::desc("Ignored: the order of archives does not matter"), kCategory);
cl::opt<bool> end_group("end-group", cl::desc("Ignored"), kCategory);
cl::opt<bool> is_static("static", cl::desc("Ignored: every link is static"), kCategory);
cl::opt<bool> no_standard_library("nostdlib", cl::desc("Ignored: there is no standard library"), kCategory);
cl::opt<std::string> entry("entry", cl::desc("Start at this symbol or address"), cl::value_desc("symbol"), kCategory);
cl::alias short_entry("e", cl::aliasopt(entry), cl::NotHidden, cl::desc("The same as --entry"));
cl::list<std::string> required("undefined", cl::desc("Link and keep what defines this symbol"),
                               cl::value_desc("symbol"), kCategory);
cl::alias short_required("u", cl::aliasopt(required), cl::NotHidden, cl::desc("The same as --undefined"));
cl::list<std::string> definitions("defsym", cl::desc("Define a symbol"), cl::value_desc("name=expression"), kCategory);
cl::opt<bool> collect_garbage("gc-sections", cl::desc("Leave out the sections that nothing refers to"), kCategory);
cl::opt<bool> strip_debug("strip-debug", cl::desc("Leave out source lines"), kCategory);
cl::alias short_strip_debug("S", cl::aliasopt(strip_debug), cl::NotHidden, cl::desc("The same as --strip-debug"));
cl::opt<bool> strip_all("strip-all", cl::desc("Leave out source lines and symbols"), kCategory);
cl::alias short_strip_all("s", cl::aliasopt(strip_all), cl::NotHidden, cl::desc("The same as --strip-all"));
cl::opt<std::string> map("Map", cl::desc("Write a map of the program; - is standard output"), cl::value_desc("file"),
                         kCategory);
cl::opt<bool> print_map("print-map", cl::desc("Print a map of the program"), kCategory);
cl::alias short_print_map("M", cl::aliasopt(print_map), cl::NotHidden, cl::desc("The same as --print-map"));
cl::opt<std::string> dependency_file("dependency-file", cl::desc("Write a rule for Make that lists the files read"),
                                     cl::value_desc("file"), kCategory);
cl::opt<bool> fatal_warnings("fatal-warnings", cl::desc("Fail if there are warnings"), kCategory);
cl::opt<bool> print_memory_usage("print-memory-usage", cl::desc("Print how full each memory is"), kCategory);
cl::opt<OutputFormat> output_format("oformat", cl::desc("What to write"), kCategory,
                                    cl::values(clEnumValN(OutputFormat::Elf, "elf", "An executable (the default)"),
                                               clEnumValN(OutputFormat::Binary, "binary", "The bytes to load"),
                                               clEnumValN(OutputFormat::Verilog, "verilog", "The same, for $readmemh"),
                                               clEnumValN(OutputFormat::Payload, "payload",
                                                          "The code, behind its driver's header")));
cl::opt<unsigned> word_bytes("verilog-data-width", cl::desc("Bytes in each word for $readmemh (1)"),
                             cl::value_desc("bytes"), cl::init(1), kCategory);

// The position of the option's last use before `position`, or zero.
unsigned last_before(const cl::list<bool>& option, unsigned position) {
  unsigned last = 0;
  for (size_t index = 0; index < option.size() && option.getPosition(index) < position; ++index)
    last = option.getPosition(index);
  return last;
}

std::vector<link::Input> inputs_in_order() {
  std::map<unsigned, link::Input> by_position;
  for (size_t index = 0; index < files.size(); ++index) by_position[files.getPosition(index)] = {files[index]};
  for (size_t index = 0; index < libraries.size(); ++index) {
    by_position[libraries.getPosition(index)] = {libraries[index], /*is_library=*/true};
  }
  std::vector<link::Input> inputs;
  for (auto& [position, input] : by_position) {
    input.whole_archive = last_before(whole_archive, position) > last_before(no_whole_archive, position);
    inputs.push_back(std::move(input));
  }
  return inputs;
}

link::Options read_options() {
  link::Options options{.inputs = inputs_in_order(),
                        .scripts = scripts,
                        .search_folders = folders,
                        .definitions = definitions,
                        .required_symbols = required,
                        .entry = entry,
                        .collect_garbage = collect_garbage,
                        .strip_debug = strip_debug,
                        .strip_symbols = strip_all,
                        .machine = isa::chosen_configuration(),
                        .format = output_format,
                        .verilog_word_bytes = static_cast<int>(word_bytes),
                        .make_map = print_map || !map.empty()};
  if (options.inputs.empty() && options.scripts.empty()) throw UsageError("no input files");
  if (!std::has_single_bit(word_bytes.getValue()) || word_bytes > 128) {
    throw UsageError("--verilog-data-width must be a power of two, up to 128");
  }
  for (const std::string_view script : scripts) {
    if (script.starts_with("text=") || script.starts_with("data=") || script.starts_with("bss=")) {
      throw UsageError(format("-T{} is not supported: give the section its address in a script", script));
    }
  }
  for (const std::string& definition : definitions) {
    if (definition.find('=') == std::string::npos) throw UsageError("--defsym takes NAME=EXPRESSION");
  }
  return options;
}

ExitStatus run(Diagnostics& diagnostics) {
  const link::Result result = link::link(read_options());
  for (const Diagnostic& warning : result.warnings) diagnostics.add(warning);
  if (fatal_warnings && !result.warnings.empty()) fail("warnings are errors under --fatal-warnings");
  std::vector<std::string> outputs{output, map, dependency_file};
  std::erase(outputs, "");
  const std::vector<std::string> sources = isa::with_cpu_file(result.files_read);
  refuse_clashing_outputs(outputs, sources);

  // The program comes last, so that a build does not take it for done if another file could not be written.
  if (!map.empty()) write_file(map, result.map);
  if (!dependency_file.empty()) write_file(dependency_file, make_rule(output, sources));
  write_file(output, result.output);
  if (print_map) print(result.map);
  if (print_memory_usage) print(result.memory_usage);
  return ExitStatus::Success;
}

}  // namespace
}  // namespace npu

int main(int argc, char** argv) { return npu::run_tool(argc, argv, "Links NPU objects into a program", npu::run); }
