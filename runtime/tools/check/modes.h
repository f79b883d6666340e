// npu-check's two modes, each with options of its own, and what they share.
#pragma once

#include "runtime/check/report.h"
#include "runtime/tools/options.h"
#include "support/base/tool.h"

namespace npu::runtime {

// Runs the mode that the command line asks for, and writes the reports.
ExitStatus run_check(Diagnostics& diagnostics);

// Each prints its findings, and returns them with the overall report first.
std::vector<Report> check_model(Diagnostics& diagnostics);
std::vector<Report> check_random_graphs();

extern llvm::cl::opt<int> graph_count;
extern llvm::cl::opt<unsigned> seed;
extern llvm::cl::list<std::string> target_names;
extern llvm::cl::opt<std::string> reduce_folder;

bool given(const auto&... options) { return ((options.getNumOccurrences() > 0) || ...); }

// Whether any option was given that only that mode takes.
bool has_model_options();
bool has_campaign_options();

// From --targets, or else all.
std::vector<Target> chosen_targets();

// Fails if a report would replace one of `sources`.
void check_destinations(const std::vector<std::string>& sources);

// Shrinks the case into the folder of --reduce, and prints the command that shows the fault there.
void reduce_to_files(const Case& test, const Verdict& verdict, RunOptions options,
                     const std::vector<std::string>& sources);

}  // namespace npu::runtime
