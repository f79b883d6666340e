// Counts what a campaign's graphs contain once they are optimised, and so what the back ends were really given.
#pragma once

#include <map>
#include <span>
#include <string>

#include "codegen/ir/graph.h"
#include "support/executable/configuration.h"

namespace npu::fuzz {

class Coverage {
 public:
  explicit Coverage(std::vector<Configuration> configurations);

  void add(const ir::Graph& graph);

  // A table of counts for each topic, and then all that the IR allows and no graph had.
  std::string report() const;

 private:
  struct Table {
    std::vector<std::string> rows;
    std::vector<std::string> columns;
    std::map<std::pair<std::string, std::string>, int64_t> counts;  // Only of what is possible.

    void allow(std::string_view row, std::string_view column);
    void count(std::string_view row, std::string_view column);
  };

  std::vector<Configuration> configurations_;
  Table cores_;
  Table operations_;
  Table sizes_;
};

}  // namespace npu::fuzz
