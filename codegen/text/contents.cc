#include "codegen/text/contents.h"

#include <algorithm>
#include <ranges>

#include <llvm/Support/Base64.h>

#include "codegen/ir/verify.h"
#include "codegen/text/arguments.h"
#include "support/base/beside.h"
#include "support/data/npy.h"

namespace npu::nir {
namespace {

using Kind = Syntax::Kind;

constexpr int64_t kMaxListedElements = 32;

void collect(const Syntax& syntax, std::span<const int64_t> shape, std::vector<Number>& numbers) {
  if (shape.empty()) return numbers.push_back(read_number(syntax));
  if (syntax.kind != Kind::List || std::ssize(syntax.items) != shape[0]) {
    fail_on(syntax.text, "expected a list of {}, like the first", shape[0]);
  }
  for (const Syntax& item : syntax.items) collect(item, shape.subspan(1), numbers);
}

Bytes repeat(const Bytes& element, int64_t size) {
  Bytes bytes(size);
  std::ranges::copy(element, bytes.begin());
  for (int64_t done = std::ssize(element); done < size; done *= 2) {
    std::copy_n(bytes.begin(), std::min(done, size - done), bytes.begin() + done);
  }
  return bytes;
}

std::string only_string_of(const Syntax& call) {
  Arguments arguments(call);
  const std::string text = read_name(arguments.required("text"));
  arguments.finish();
  return text;
}

Bytes decode(const Syntax& call, const TensorType& type) {
  std::vector<char> bytes;
  if (llvm::errorToBool(llvm::decodeBase64(only_string_of(call), bytes))) fail("the text is not base64");
  if (std::ssize(bytes) != type.bytes()) {
    fail("it holds {} bytes, but {} needs {}", bytes.size(), to_string(type), type.bytes());
  }
  return {bytes.begin(), bytes.end()};
}

// Storing a bf16 may change the bits of a NaN.
bool survives_as_numbers(ElementType type, ByteSpan bytes) {
  Bytes stored(bytes.size());
  for (int64_t i = 0; i < std::ssize(bytes) / byte_size(type); ++i) {
    ir::store_value(type, stored.data(), i, ir::load_value(type, bytes.data(), i));
  }
  return std::ranges::equal(stored, bytes);
}

}  // namespace

Array read_literal(const Syntax& syntax, std::optional<ElementType> element) {
  Array array;
  for (const Syntax* first = &syntax; first->kind == Kind::List; first = first->items.data()) {
    if (first->items.empty()) fail_on(first->text, "a tensor cannot be empty");
    array.type.shape.push_back(std::ssize(first->items));
  }
  std::vector<Number> numbers;
  collect(syntax, array.type.shape, numbers);
  const bool has_floats = std::ranges::count(numbers, ElementType::F32, &Number::natural_type) > 0;
  const ElementType type = array.type.element = element.value_or(has_floats ? ElementType::F32 : ElementType::I32);
  array.data.resize(array.type.bytes());
  for (int64_t i = 0; i < std::ssize(numbers); ++i) ir::store_value(type, array.data.data(), i, numbers[i].as(type));
  return array;
}

std::shared_ptr<const Bytes> ContentsReader::read(const Syntax& syntax, const Declared& declared, TensorType& type) {
  const std::string word = syntax.kind == Kind::Call ? lower_case(syntax.text) : "";
  if (word == "file") {
    const File& file = load(only_string_of(syntax));
    type = {declared.element.value_or(file.type.element), declared.shape.value_or(file.type.shape)};
    if (type != file.type) fail("the file holds {}, not {}", to_string(file.type), to_string(type));
    return file.data;
  }
  if (word == "base64") {
    if (!declared.element || !declared.shape) fail("base64 needs the tensor's type and shape");
    type = {*declared.element, *declared.shape};
    return std::make_shared<const Bytes>(decode(syntax, type));
  }
  if (syntax.kind != Kind::List && !is_number(syntax)) fail("expected a number, a list, file(...) or base64(...)");

  Array array = read_literal(syntax, declared.element);
  const Shape& written = array.type.shape;
  type = {array.type.element, declared.shape.value_or(written)};
  if (written.empty()) {
    count_fill(type);
    array.data = repeat(array.data, type.bytes());
  } else if (written != type.shape && written != Shape{element_count(type.shape)}) {
    fail("the list has the shape {}, not {}", to_string(written), to_string(type.shape));
  }
  return std::make_shared<const Bytes>(std::move(array.data));
}

void ContentsReader::count_fill(const TensorType& type) {
  if (element_count(type.shape) > kMaxListedElements) filled_bytes_ += type.bytes();
  if (filled_bytes_ > kMaxFilledBytes) fail("tensors filled with one number take over {} MiB", kMaxFilledBytes >> 20);
}

const ContentsReader::File& ContentsReader::load(const std::string& name) {
  const auto [place, is_new] = files_.try_emplace(file_beside(path_, name));
  if (is_new) {
    Array array = read_npy(place->first);
    place->second = {array.type, std::make_shared<const Bytes>(std::move(array.data))};
  }
  return place->second;
}

std::vector<std::string> ContentsReader::files() const {
  const auto paths = std::views::keys(files_);
  return {paths.begin(), paths.end()};
}

void ContentsPrinter::print(std::string& out, const TensorType& type, const Bytes& bytes) {
  const auto element = [&](int64_t i) {
    return spell(ir::load_value(type.element, bytes.data(), i), ir::lane_of(type.element));
  };
  const int64_t count = element_count(type.shape);
  const int64_t size = byte_size(type.element);
  const int64_t filled = filled_bytes_ + (count > kMaxListedElements ? type.bytes() : 0);
  const bool is_uniform = std::equal(bytes.begin() + size, bytes.end(), bytes.begin());
  if (is_uniform && filled <= kMaxFilledBytes && survives_as_numbers(type.element, ByteSpan(bytes).first(size))) {
    filled_bytes_ = filled;
    out += element(0);
  } else if (count <= kMaxListedElements && survives_as_numbers(type.element, bytes)) {
    for (int64_t i = 0; i < count; ++i) append(out, "{}{}", i == 0 ? "[" : ", ", element(i));
    out += ']';
  } else {
    out += "base64(\"";
    out += large_constants_ == LargeConstants::Included ? llvm::encodeBase64(bytes) : "...";
    out += "\")";
  }
}

}  // namespace npu::nir
