// Joins relocatable objects into an executable. docs/linker.md defines the options and the script language.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/base/bytes.h"
#include "support/base/diagnostic.h"
#include "support/executable/configuration.h"

namespace npu::link {

// An object or an archive.
struct Input {
  std::string name;
  bool is_library = false;     // The name is what followed `-l`.
  bool whole_archive = false;  // Every member is linked, needed or not.
};

enum class OutputFormat { Elf, Binary, Verilog, Payload };

struct Options {
  std::vector<Input> inputs;
  std::vector<std::string> scripts;
  std::vector<std::string> search_folders;
  std::vector<std::string> definitions;  // "NAME=EXPRESSION".
  std::vector<std::string> required_symbols;
  std::string entry;  // A symbol or an address.
  bool collect_garbage = false;
  bool strip_debug = false;
  bool strip_symbols = false;
  std::optional<Configuration> machine;  // If given, an object for any other is refused.

  OutputFormat format = OutputFormat::Elf;
  int verilog_word_bytes = 1;  // A power of two.
  int64_t max_output_bytes = int64_t{1} << 30;
  bool make_map = false;

  std::map<std::string, ByteSpan> memory_files;  // If there are any, they are all the files there are.
};

struct Result {
  Bytes output;
  std::string map;
  std::string memory_usage;
  std::vector<std::string> files_read;
  std::vector<Diagnostic> warnings;
};

// The errors of a stage are all thrown together.
Result link(const Options& options);

// The executable for one object under the default script. `name` stands for the object in errors.
Bytes link_one(ByteSpan object, const std::string& name);

}  // namespace npu::link
