// A TFLite model that Vela has compiled, as a board's runtime sees it. Each `ethos-u` operator is a program, whose
// addresses already point at the tensors' places in the model's memory plan. Operators between them are the CPU's.
#pragma once

#include <array>
#include <map>

#include "isa/lib/cpu.h"

namespace npu::ethos_u {

// The memories that can be written.
enum class Store : uint8_t { Arena, FastScratch, Inputs, Outputs, Shared };
constexpr size_t kStores = 5;

struct Region {
  Store store = Store::Arena;
  int64_t offset = 0;
  int64_t bytes = 0;
  const uint8_t* constants = nullptr;  // If there are any, they are the region, and it lies in no store.
};

struct PlannedTensor {
  Port port;
  Store store = Store::Arena;
  int64_t offset = 0;
};

struct Program {
  std::string name;  // "operator 3".
  isa::Cpu cpu;
  ByteSpan code;
  std::array<Region, 8> regions;

  // What the host puts in place before it, and takes out after it. What passes between programs stays where it is.
  std::vector<PlannedTensor> operands;
  std::vector<PlannedTensor> results;
};

// Tensors outside the NPU's memory, by name.
using HostTensors = std::map<std::string, Bytes>;

struct Model {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  HostTensors constant_outputs;
  std::vector<Program> programs;
  std::vector<PlannedTensor> variables;    // Those that programs keep from one sample to the next.
  std::vector<std::string> cpu_operators;  // Their kinds, each once.
  std::array<int64_t, kStores> store_bytes{};
};

// Whether the file is a TFLite model that has a program for Ethos-U.
bool is_vela_model(ByteSpan file);

// `file` must outlive the model.
Model read_model(ByteSpan file);

}  // namespace npu::ethos_u
