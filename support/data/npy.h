// NumPy's .npy files, the form in which tensors enter and leave the tools.
#pragma once

#include <string>

#include "support/data/tensor_type.h"

namespace npu {

// An array as a file holds it.
struct NpyView {
  TensorType type;
  bool big_endian = false;
  bool fortran_order = false;
  ByteSpan data;

  // Makes `out` hold so many rows of the first dimension, row-major and little-endian. A scalar is one row.
  void copy_rows(int64_t first, int64_t count, Bytes& out) const;
  int64_t rows() const { return type.shape.empty() ? 1 : type.shape.front(); }
};

// Takes format versions 1 to 3, either byte order, and C or Fortran order. `path` names the bytes in errors.
NpyView view_npy(ByteSpan bytes, const std::string& path);
Array parse_npy(ByteSpan bytes, const std::string& path);

// All that precedes the elements of such an array.
std::string npy_header(const TensorType& type, const std::string& path);

Array read_npy(const std::string& path);
void write_npy(const std::string& path, const Array& array);

}  // namespace npu
