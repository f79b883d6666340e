// The JSON that `--report` writes, for every tool that runs a model.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "emu/emulator.h"

namespace llvm::json {
class OStream;
}

namespace npu::emu {

// `statistics` are there on a target that counts cycles. `add_more` may write further attributes.
std::string to_report_json(double seconds_per_sample, const std::optional<Statistics>& statistics,
                           const std::function<void(llvm::json::OStream&)>& add_more = nullptr);

}  // namespace npu::emu
