// The manual's page of supported operators, made from the importers' own tables.
#pragma once

#include <string>

namespace npu::report {

std::string list_operators();  // As Markdown.

}  // namespace npu::report
