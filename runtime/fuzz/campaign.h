// Checks many random graphs on several targets and configurations.
#pragma once

#include "runtime/check/report.h"

namespace npu::fuzz {

struct Campaign {
  uint32_t seed = 1;
  int64_t count = 0;
  int64_t shard = 0;   // It takes the graphs whose numbers leave this remainder
  int64_t shards = 1;  // when divided by this.
  std::vector<runtime::Target> targets;
  std::vector<isa::Cpu> cpus;
  runtime::RunOptions options;
};

struct Finding {
  runtime::Case test;
  runtime::Verdict verdict;
  runtime::RunOptions options;
};

struct Findings {
  runtime::Report summary;     // A verdict for each target and configuration.
  std::vector<Finding> first;  // The first few that are bad, by rising number.
  std::string coverage;
};

Findings run_campaign(const Campaign& campaign);

}  // namespace npu::fuzz
