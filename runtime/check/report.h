// Verdicts as text: a table for people, and JSON or JUnit for machines.
#pragma once

#include <span>
#include <string>

#include "runtime/check/check.h"

namespace npu::runtime {

struct Report {
  std::string subject;  // A model's path, or a random graph's name.
  std::vector<Verdict> verdicts;
  std::vector<std::string> notes;

  bool has_bad_verdict() const;
};

// The table, then each first difference with the targets that share it, then the notes. Errors are left out.
std::string format_for_people(const Report& report);

std::string format_json(std::span<const Report> reports);
std::string format_junit(std::span<const Report> reports);

// Whether one of those two wrote the text.
bool is_report(std::string_view text);

}  // namespace npu::runtime
