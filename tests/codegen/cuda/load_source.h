// Builds generated source into a shared library, and loads it into the test.
#pragma once

#include <string>
#include <vector>

namespace npu::testing {

// It stays loaded until the test ends.
class SharedLibrary {
 public:
  // `command` is a compiler and its options; the source's path and the library's are added.
  SharedLibrary(const std::string& source, const char* extension, std::vector<std::string> command);

  template <typename T>
  T* find(const char* symbol) const {
    return reinterpret_cast<T*>(address_of(symbol));
  }

 private:
  void* address_of(const char* symbol) const;

  void* handle_;
};

}  // namespace npu::testing
