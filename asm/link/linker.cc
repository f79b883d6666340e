#include "asm/link/linker.h"

#include "asm/link/passes.h"

namespace npu::link {
namespace {

Bytes make_output(Link& link) {
  switch (link.options.format) {
    case OutputFormat::Elf:
      return make_executable(link);
    case OutputFormat::Binary:
      return make_binary(link);
    case OutputFormat::Verilog:
      return make_verilog(link);
    case OutputFormat::Payload:
      return make_payload(link);
  }
  unreachable();
}

}  // namespace

Result link(const Options& options) {
  Link link(options);
  read_scripts(link);
  load_inputs(link);
  complete_script(link);  // The default script depends on the machine, which the objects name.
  find_entry(link);
  match_sections(link);
  if (options.collect_garbage) collect_garbage(link);  // After matching, which finds what KEEP protects.
  plan_sections(link);
  lay_out(link);
  check_layout(link);
  return {.output = make_output(link),
          .map = options.make_map ? make_map(link) : "",
          .memory_usage = make_memory_usage(link),
          .files_read = link.files.paths_read(),
          .warnings = std::move(link.warnings)};
}

Bytes link_one(ByteSpan object, const std::string& name) {
  return link({.inputs = {{name}}, .memory_files = {{name, object}}}).output;
}

}  // namespace npu::link
