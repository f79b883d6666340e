// A linked program, as whatever loads and runs it needs to see it. docs/formats.md gives the file's layout.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/data/tensor_type.h"
#include "support/executable/configuration.h"

namespace npu {

// An address space, by its index in the ISA's description.
using SpaceId = uint8_t;
constexpr SpaceId kGlobalSpace = 0;

// A stretch of memory that the program owns: one for each allocated section that is not empty.
struct Segment {
  std::string name;
  SpaceId space = kGlobalSpace;
  uint32_t address = 0;
  uint32_t size = 0;
  bool writable = false;
  bool executable = false;
  Bytes contents;  // All `size` bytes, or none where the memory starts out unwritten.
  GlobalRegion region = GlobalRegion::Constants;
};

struct PlacedPort {
  Port port;
  uint32_t address = 0;  // In global memory, and unless it is empty, inside a segment that has no contents.
};

struct PlacedSymbol {
  std::string name;
  SpaceId space = kGlobalSpace;
  uint32_t address = 0;
  uint32_t size = 0;
};

// Where the code from `address` up to the next entry came from.
struct CodeOrigin {
  uint32_t address = 0;
  std::string text;  // Empty where the code has no such origin.
};

// The word at `address` holds an operand that was written as `symbol + addend`.
struct SymbolReference {
  uint32_t address = 0;
  int32_t addend = 0;
  std::string symbol;
};

struct Executable {
  Configuration configuration;
  uint32_t entry = 0;
  std::vector<Segment> segments;  // By space, then by rising address.
  std::vector<PlacedPort> inputs;
  std::vector<PlacedPort> outputs;
  std::vector<PlacedSymbol> symbols;        // Those that lie in memory: none is absolute.
  std::vector<CodeOrigin> layers;           // From `.layer`, by rising address.
  std::vector<CodeOrigin> lines;            // "file:line" from `npu-as -g`, by rising address.
  std::vector<SymbolReference> references;  // At least those to symbols that have a size, by rising address.
};

// Checks everything that it returns: segments do not overlap or wrap, and ports lie inside them.
// `path` names the bytes in errors.
Executable parse_executable(ByteSpan bytes, const std::string& path);

}  // namespace npu
