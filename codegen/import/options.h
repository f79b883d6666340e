// What a user can say about a model beyond its file.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/data/tensor_type.h"

namespace npu {

// An output that becomes the next sample's input. It stays an output, and the input, which starts from real zero, is
// one no longer.
struct Feedback {
  std::string output;
  std::string input;
};

// A hand-written NPU program for the operators of this kind or name, and a model that computes the same.
struct KernelOption {
  std::string name;
  std::string path;
  std::string specification_path;
};

enum class Precision { F32, BF16 };

// Whose rounding the quantized fully connected layers of a TFLite model follow.
enum class Rounding { TfliteMicro, LiteRt };

struct ImportOptions {
  std::map<std::string, Shape> shapes;  // By the name of an input.
  std::vector<std::string> inputs;      // The tensors at which to cut. With none, the model's own stay.
  std::vector<std::string> outputs;
  std::vector<Feedback> states;
  std::vector<KernelOption> kernels;
  Precision precision = Precision::F32;
  Rounding rounding = Rounding::TfliteMicro;
};

}  // namespace npu
