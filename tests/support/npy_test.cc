#include "support/data/npy.h"

#include <filesystem>

#include <unistd.h>

#include "support/base/file.h"
#include "support/data/batch_files.h"
#include "tests/harness/testing.h"

namespace npu {
namespace {

using testing::error_of;

Bytes npy_file(std::string_view header, const Bytes& data, uint8_t version = 1) {
  Bytes file = {0x93, 'N', 'U', 'M', 'P', 'Y', version, 0};
  push(file, static_cast<uint16_t>(header.size()));
  if (version > 1) push(file, uint16_t{0});
  file.insert(file.end(), header.begin(), header.end());
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

std::string header(std::string_view descriptor, std::string_view shape, std::string_view fortran = "False") {
  return format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}  \n", descriptor, fortran, shape);
}

Array parse(const Bytes& file) { return parse_npy(file, "x.npy"); }

std::string refusal(const Bytes& file) {
  return error_of([&] { parse(file); });
}

class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(folder_); }
  ~ScratchFolder() { std::filesystem::remove_all(folder_); }

  std::string save(const std::string& name, const Array& array) const {
    write_npy(folder_ / name, array);
    return folder_ / name;
  }

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / format("npy-test-{}", getpid());
};

TEST_CASE("all three versions of .npy are read") {
  for (const uint8_t version : {1, 2, 3}) {
    CHECK(parse(npy_file(header("'|u1'", "(3,)"), {1, 2, 3}, version)) == Array{{ElementType::U8, {3}}, {1, 2, 3}});
  }
  CHECK_CONTAINS(refusal(npy_file(header("'|u1'", "(1,)"), {1}, 4)), "version 4.0");
}

TEST_CASE("Fortran order and big-endian elements are converted") {
  CHECK(parse(npy_file(header("'|i1'", "(2, 3, 2)", "True"), {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11})).data ==
        Bytes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  CHECK(parse(npy_file(header("'>i2'", "(2, 2)", "True"), {0, 1, 0, 3, 0, 2, 9, 4})).data ==
        Bytes{1, 0, 2, 0, 3, 0, 4, 9});
}

TEST_CASE("scalars, empty arrays and the headers of other writers are read") {
  CHECK(parse(npy_file(header("'<f4'", "()", "True"), {0, 0, 128, 63})) ==
        Array{{ElementType::F32, {}}, {0, 0, 128, 63}});
  CHECK(parse(npy_file(header("'<i8'", "(0, 9223372036854775807, 4)", "True"), {})).data.empty());
  CHECK(parse(npy_file(R"({"shape":(1L,2L),"fortran_order":False,"descr":"i1"})", {5, 6})).type.shape == Shape{1, 2});
}

TEST_CASE("booleans are read as u8") {
  CHECK(parse(npy_file(header("'|b1'", "(3,)"), {1, 0, 1})) == Array{{ElementType::U8, {3}}, {1, 0, 1}});
}

TEST_CASE("other element types are refused by name") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"'<f8'", "float64"}, {"'<u2'", "uint16"}, {"'<c8'", "complex64"},      {"'|O'", "object"},
      {"'<U3'", "string"},  {"'|V4'", "'V4'"},   {"'<M8[ns]'", "datetime64"}, {"[('a', '<i4')]", "structured"}};
  for (const auto& [descriptor, word] : cases) {
    CHECK_CONTAINS(refusal(npy_file(header(descriptor, "(1,)"), {0})), format("x.npy: error: holds {} elem", word));
  }
}

TEST_CASE("a damaged .npy file is refused") {
  const Bytes whole = npy_file(header("'<i2'", "(2,)"), {1, 2, 3, 4});
  for (size_t size = 0; size < whole.size(); ++size) CHECK(!refusal({whole.begin(), whole.begin() + size}).empty());
  CHECK_CONTAINS(refusal(npy_file(header("'<i2'", "(1,)"), {1, 2, 3})), "takes 2 bytes, but the file holds 3");
  CHECK_CONTAINS(refusal(npy_file(header("'<i2'", "(4294967296, 4294967296)"), {})), "but the file holds 0");
  for (const std::string_view shape : {"(-1,)", "(1 2)", "(99999999999999999999,)", "(,)", "3"}) {
    CHECK_CONTAINS(refusal(npy_file(header("'|i1'", shape), {})), "header is damaged");
  }
  CHECK_CONTAINS(refusal({'P', 'K', 3, 4}), ".npz archive");
}

TEST_CASE("a written file has NumPy's header, and reads back") {
  const ScratchFolder folder;
  const Array array{{ElementType::I16, {2}}, {1, 2, 3, 4}};
  const std::string path = folder.save("a.npy", array);
  const FileContents file = read_file(path);
  CHECK(file.text().substr(10).starts_with("{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }  "));
  CHECK(file.text().substr(127) == "\n\1\2\3\4");
  CHECK(read_npy(path) == array);
}

TEST_CASE("some rows of a file are those rows of the whole array, in either order and byte order") {
  const Bytes data = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23};
  const auto rows = [&](const NpyView& view, int64_t first, int64_t count) {
    Bytes out(5, 99);
    view.copy_rows(first, count, out);
    return out;
  };
  CHECK(rows({{ElementType::I8, {4, 2, 3}}, false, false, data}, 3, 1) == Bytes{18, 19, 20, 21, 22, 23});
  CHECK(rows({{ElementType::I8, {4, 2, 3}}, false, true, data}, 1, 2) ==
        Bytes{1, 9, 17, 5, 13, 21, 2, 10, 18, 6, 14, 22});
  CHECK(rows({{ElementType::I16, {6, 2}}, true, true, data}, 5, 1) == Bytes{11, 10, 23, 22});
}

TEST_CASE("one more leading dimension makes a batch") {
  const ScratchFolder folder;
  const std::vector<Port> one = {{"x", {ElementType::I8, {2}}}};
  const std::vector<Port> two = {one[0], one[0]};
  const std::string single = folder.save("single.npy", {{ElementType::I8, {2}}, {1, 2}});
  const std::string three = folder.save("three.npy", {{ElementType::I8, {3, 2}}, {1, 2, 3, 4, 5, 6}});
  const auto read = [](const std::vector<Port>& ports, const std::vector<std::string>& paths) {
    return read_batch(ports, paths, "--input");
  };

  const Batch batch = read(one, {three});
  CHECK(batch.sample(0, 2)[0] == 5);
  CHECK(make_outputs(one, batch).arrays[0].type.shape == Shape{3, 2});
  CHECK(make_outputs(one, read(one, {single})).arrays[0].type.shape == Shape{2});

  CHECK_CONTAINS(error_of([&] { read(two, {three}); }), "expected 2 --input files, not 1");
  CHECK_CONTAINS(error_of([&] { read(two, {three, single}); }), "holds 1 sample, but");
  CHECK_CONTAINS(error_of([&] { read(one, {folder.save("none.npy", {{ElementType::I8, {0, 2}}, {}})}); }),
                 "holds no samples");
  CHECK_CONTAINS(error_of([&] { read(one, {folder.save("u8.npy", {{ElementType::U8, {2}}, {1, 2}})}); }),
                 "holds u8[2], but 'x' is i8[2]");
}

}  // namespace
}  // namespace npu
