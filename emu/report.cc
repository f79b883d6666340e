#include "emu/report.h"

#include <llvm/Support/JSON.h>

namespace npu::emu {

std::string to_report_json(double seconds_per_sample, const std::optional<Statistics>& statistics,
                           const std::function<void(llvm::json::OStream&)>& add_more) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream out(stream, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("seconds_per_sample", seconds_per_sample);
    if (add_more) add_more(out);
    if (!statistics) return;
    out.attribute("cycles", statistics->cycles);
    out.attributeObject("busy_cycles", [&] {
      for (const Statistics::Engine& engine : statistics->engines) out.attribute(engine.name, engine.busy_cycles);
    });
    out.attribute("macs", statistics->macs);
    out.attribute("dma_bytes", statistics->dma_bytes);
    out.attribute("code_bytes", statistics->code_bytes);
    out.attribute("constant_bytes", statistics->constant_bytes);
    out.attribute("arena_bytes", statistics->arena_bytes);
    out.attribute("state_bytes", statistics->state_bytes);
  });
  return text + "\n";
}

}  // namespace npu::emu
