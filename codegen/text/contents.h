// The elements of a constant: one number for all, a list, base64, or a .npy file.
#pragma once

#include <map>

#include "codegen/text/literals.h"
#include "codegen/text/nir.h"

namespace npu::nir {

// A short file must not be able to ask for all of a machine's memory.
constexpr int64_t kMaxFilledBytes = int64_t{256} << 20;

// What a statement says of its tensor's type.
struct Declared {
  std::optional<ElementType> element;
  std::optional<Shape> shape;
};

// A number, or lists of them to any depth.
Array read_literal(const Syntax& syntax, std::optional<ElementType> element);

class ContentsReader {
 public:
  explicit ContentsReader(std::string path) : path_(std::move(path)) {}

  // `type` becomes what is declared, and for the rest what the contents show.
  std::shared_ptr<const Bytes> read(const Syntax& syntax, const Declared& declared, TensorType& type);

  void count_fill(const TensorType& type);
  std::vector<std::string> files() const;

 private:
  struct File {
    TensorType type;
    std::shared_ptr<const Bytes> data;
  };

  const File& load(const std::string& name);

  std::string path_;
  std::map<std::string, File> files_;
  int64_t filled_bytes_ = 0;
};

class ContentsPrinter {
 public:
  explicit ContentsPrinter(LargeConstants large_constants) : large_constants_(large_constants) {}

  void print(std::string& out, const TensorType& type, const Bytes& bytes);

 private:
  LargeConstants large_constants_;
  int64_t filled_bytes_ = 0;
};

}  // namespace npu::nir
