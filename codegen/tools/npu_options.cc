#include "codegen/tools/npu_options.h"

#include <cstdlib>
#include <functional>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>

#include "support/base/number.h"
#include "support/base/text.h"
#include "support/base/tool.h"

namespace npu {
namespace {

namespace cl = llvm::cl;

constexpr double kMaxClockHertz = 1e11;

const cl::cat ours(tool_options());
cl::opt<std::string> arena_limit("arena-limit", cl::value_desc("BYTES"), ours,
                                 cl::desc("Take no more global memory than this for activations (NPU only)"));
cl::opt<std::string> scratchpad_limit("scratchpad-limit", cl::value_desc("BYTES"), ours,
                                      cl::desc("Take no more of the scratchpad than this (NPU only)"));
cl::list<std::string> tiles("tile", cl::value_desc("LAYER=4x32x16"), cl::desc("Choose a layer's tile (NPU only)"),
                            ours);
cl::list<std::string> flows("flow", cl::value_desc("LAYER=ws|is|os"), ours,
                            cl::desc("Choose a layer's dataflow (NPU only)"));
cl::list<std::string> outer_loops("outer-loop", cl::value_desc("LAYER=rows|channels"), ours,
                                  cl::desc("Choose a layer's loop order (NPU only)"));
cl::opt<bool> report("report", cl::desc("Print each layer's cycles, traffic and bound (NPU only)"), ours);
cl::opt<std::string> clock_rate("clock", cl::value_desc("MHZ"), cl::desc("Give times and TOPS in the report too"),
                                ours);

[[noreturn]] void refuse(const cl::Option& option, std::string_view wanted, std::string_view given) {
  throw UsageError(format("--{} takes {}, not '{}'", option.ArgStr.str(), wanted, one_line(given)));
}

std::optional<int64_t> read_limit(const cl::opt<std::string>& option) {
  if (option.getNumOccurrences() == 0) return std::nullopt;
  const std::optional<int64_t> bytes = parse_byte_count(option);
  if (!bytes) refuse(option, "a size such as 65536 or 64K", option);
  return bytes;
}

std::optional<double> read_clock() {
  if (clock_rate.getNumOccurrences() == 0) return std::nullopt;
  if (!report) throw UsageError("--clock goes with --report");
  char* rest = nullptr;
  const double number = std::strtod(clock_rate.c_str(), &rest);
  const std::string unit = llvm::StringRef(rest).trim().lower();
  const double hertz = number * (unit.empty() || unit == "mhz" ? 1e6 : unit == "ghz" ? 1e9 : 0);
  if (hertz >= 1 && hertz <= kMaxClockHertz) return hertz;
  refuse(clock_rate, "a rate such as 500, 500MHz or 1.2GHz, up to 100 GHz", clock_rate);
}

// Calls `read(choices, value)` for each LAYER=VALUE, which says whether the value is good. A name may hold a '='.
void read_choices(const cl::list<std::string>& option, backend::Options& options, const auto& read) {
  for (const std::string& text : option) {
    const auto [layer, value] = llvm::StringRef(text).rsplit('=');
    if (value.empty() || !read(options.layers[layer.str()], value.lower())) refuse(option, option.ValueStr, text);
  }
}

bool read_tile(backend::LayerChoices& choices, const std::string& value) {
  choices.tile.clear();
  for (const llvm::StringRef extent : llvm::split(value, 'x')) {
    if (extent.getAsInteger(10, choices.tile.emplace_back()) || choices.tile.back() < 1) return false;
  }
  return true;
}

bool read_flow(backend::LayerChoices& choices, const std::string& value) {
  choices.flow = value;
  return true;
}

bool read_outer_loop(backend::LayerChoices& choices, const std::string& value) {
  choices.channels_outermost = value == "channels";
  return value == "channels" || value == "rows";
}

}  // namespace

NpuRequest chosen_npu_request(bool targets_npu) {
  const std::reference_wrapper<const cl::Option> all[] = {arena_limit, scratchpad_limit, tiles,
                                                          flows,       outer_loops,      report};
  for (const cl::Option& option : all) {
    if (!targets_npu && option.getNumOccurrences() > 0)
      throw UsageError(format("--{} goes with --target npu", option.ArgStr.str()));
  }
  backend::Options options = {read_limit(arena_limit), read_limit(scratchpad_limit)};
  read_choices(tiles, options, read_tile);
  read_choices(flows, options, read_flow);
  read_choices(outer_loops, options, read_outer_loop);
  return {options, report, read_clock()};
}

}  // namespace npu
