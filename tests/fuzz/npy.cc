// Reads any bytes as a .npy file. What is taken must hold as many bytes as its type says.
#include "support/data/npy.h"

#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace npu;
  Array array;
  if (fuzz::accepts([&] { array = parse_npy({data, size}, "a.npy"); })) {
    ensure(std::ssize(array.data) == array.type.bytes());
  }
  return 0;
}
