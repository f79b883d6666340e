// The disassembler's command line. docs/linker.md is its manual.
#include <llvm/Support/CommandLine.h>

#include "asm/disassemble/disassembler.h"
#include "asm/object/archive.h"
#include "isa/lib/cpu_option.h"
#include "support/base/file.h"
#include "support/base/text.h"
#include "support/base/tool.h"

namespace npu {
namespace {

namespace cl = llvm::cl;

const cl::cat kCategory(tool_options());

cl::list<std::string> inputs(cl::Positional, cl::OneOrMore,
                             cl::desc("<objects, archives, executables, payloads or .tflite files>"), kCategory);
cl::opt<bool> disassembles("disassemble", cl::desc("Print source that npu-as turns back into the same bytes"),
                           kCategory);
cl::alias short_disassembles("d", cl::aliasopt(disassembles), cl::NotHidden, cl::desc("The same as --disassemble"));
cl::opt<bool> show_addresses("show-raw-insn", cl::desc("Add each instruction's address and words as a comment"),
                             kCategory);
cl::opt<std::string> output("o", cl::desc("The file to write, in place of standard output"), cl::value_desc("file"),
                            cl::init("-"), kCategory);

std::string list(ByteSpan bytes, const std::string& name) {
  return disassemble::disassemble(bytes, name,
                                  {.show_addresses = show_addresses, .machine = isa::chosen_configuration()});
}

void append_listing(std::string& text, ByteSpan bytes, const std::string& name) {
  append(text, "{}# File: {}\n{}", text.empty() ? "" : "\n", one_line(name), list(bytes, name));
}

ExitStatus run(Diagnostics& /*diagnostics*/) {
  if (!disassembles) throw UsageError("give -d to disassemble; readelf shows headers, sections and symbols");
  refuse_to_overwrite(output, isa::with_cpu_file({}));
  std::vector<FileContents> files;
  const auto read = [&](const std::string& path) {
    refuse_to_overwrite(output, {&path, 1});
    return files.emplace_back(read_file(path)).bytes();
  };

  std::string text;
  for (const std::string& path : inputs) {
    const ByteSpan bytes = read(path);
    if (object::is_archive(bytes)) {
      for (const auto& [name, contents] : object::read_archive(bytes, path, read))
        append_listing(text, contents, format("{}({})", path, name));
    } else if (inputs.size() > 1) {
      append_listing(text, bytes, path);
    } else {
      text = list(bytes, path);
    }
  }
  write_file(output, text);
  return ExitStatus::Success;
}

}  // namespace
}  // namespace npu

int main(int argc, char** argv) { return npu::run_tool(argc, argv, "Disassembles an NPU program", npu::run); }
