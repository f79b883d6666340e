#include "asm/object/archive.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>

#include "support/executable/byte_reader.h"
#include "support/executable/elf_file.h"

namespace npu::object {
namespace {

constexpr std::string_view kMagic = "!<arch>\n";
constexpr std::string_view kThinMagic = "!<thin>\n";
constexpr std::string_view kLongNames = "//";

struct Header {
  llvm::StringRef name;
  size_t size = 0;
};

Header take_header(ByteReader& archive) {
  const auto take_field = [&](size_t width) { return llvm::StringRef(as_text(archive.take_bytes(width))).rtrim(' '); };
  Header header{.name = take_field(16)};
  take_field(32);  // The date, owner, group and mode.
  archive.require(!take_field(10).getAsInteger(10, header.size));
  archive.require(take_field(2) == "`\n");
  return header;
}

bool is_index(llvm::StringRef name) { return name == "/" || name == "/SYM64/" || name.starts_with("__.SYMDEF"); }

// GNU keeps a long name in a table and gives "/OFFSET". BSD puts it before the contents and gives "#1/LENGTH".
llvm::StringRef take_name(llvm::StringRef name, llvm::StringRef long_names, ByteSpan& contents, ByteReader& archive) {
  size_t number = 0;
  if (name.consume_front("#1/")) {
    archive.require(!name.getAsInteger(10, number) && number <= contents.size());
    name = as_text(contents.first(number));
    contents = contents.subspan(number);
    return name.rtrim('\0');
  }
  if (name.consume_front("/")) {
    archive.require(!name.getAsInteger(10, number) && number < long_names.size());
    name = long_names.substr(number, elf::kMaxNameBytes).split('\n').first;
  }
  name.consume_back("/");
  return name;
}

std::string beside(const std::string& archive_path, std::string_view member) {
  if (llvm::sys::path::is_absolute(member)) return std::string(member);
  llvm::SmallString<256> path = llvm::sys::path::parent_path(archive_path);
  llvm::sys::path::append(path, member);
  return std::string(path);
}

}  // namespace

bool is_archive(ByteSpan bytes) { return as_text(bytes).starts_with(kMagic) || as_text(bytes).starts_with(kThinMagic); }

std::vector<ArchiveMember> read_archive(ByteSpan bytes, const std::string& path, ReadFile read_file) {
  ByteReader archive(bytes, path, "the archive");
  const bool is_thin = as_text(archive.take_bytes(kMagic.size())) == kThinMagic;

  std::vector<ArchiveMember> members;
  std::string_view long_names;
  while (!archive.at_end()) {
    const Header header = take_header(archive);
    const bool is_table = is_index(header.name) || std::string_view(header.name) == kLongNames;
    ByteSpan contents = archive.take_bytes(is_thin && !is_table ? 0 : header.size);
    if (contents.size() % 2 != 0 && !archive.at_end()) archive.take_bytes(1);

    if (std::string_view(header.name) == kLongNames) long_names = as_text(contents);
    if (is_table) continue;
    const llvm::StringRef name = take_name(header.name, long_names, contents, archive);
    if (!is_index(name)) members.push_back({name, is_thin ? read_file(beside(path, name)) : contents});
  }
  return members;
}

}  // namespace npu::object
