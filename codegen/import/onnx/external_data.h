// Weights that a model keeps in files beside it. The model names those files, so it must not be able to name others.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/base/file.h"

namespace npu::onnx {

namespace proto {
class Tensor;
}

class ExternalData {
 public:
  explicit ExternalData(std::string model_path) : model_path_(std::move(model_path)) {}

  // The `size` bytes of a tensor, which last as long as this object.
  ByteSpan read(const proto::Tensor& tensor, int64_t size);

  std::vector<std::string> paths() const;  // Of the files read so far.
  int64_t bytes() const { return bytes_; }

 private:
  ByteSpan open(const std::string& location);

  std::string model_path_;
  std::map<std::string, FileContents> files_;
  int64_t bytes_ = 0;
};

}  // namespace npu::onnx
