#include "support/base/text.h"

#include "support/base/progress.h"
#include "support/base/saved_text.h"
#include "tests/harness/testing.h"

namespace npu {
namespace {

TEST_CASE("a string literal holds nothing that ends a string, a line or a comment") {
  CHECK(string_literal("conv/1") == R"("conv/1")");
  CHECK(string_literal("a\n\"*/\\") == R"("a\012\"\052/\\")");
  CHECK(string_literal("\xff"
                       "1?") == R"("\3771\077")");
}

TEST_CASE("a near miss gets a suggestion, and a far one does not") {
  const std::string_view names[] = {"VADD", "CONV2D", "DMA_LOAD"};
  CHECK(did_you_mean("dma_laod", names) == "; did you mean 'DMA_LOAD'?");
  CHECK(did_you_mean("conv", names) == "; did you mean 'CONV2D'?");
  CHECK(did_you_mean("softmax", names).empty());
}

TEST_CASE("a caret stands under its column, through tabs and multi-byte characters") {
  CHECK(underline("\tADD r1, r99", 9, 3) == "\tADD r1, r99\n\t        ^~~\n");
  CHECK(underline("\"\xc3\xa9\" x", 5, 1) == "\"\xc3\xa9\" x\n    ^\n");
  CHECK(underline("ADD", 3, 1) == "ADD\n   ^\n");
}

TEST_CASE("a diagnostic stays on one line whatever names it holds") {
  CHECK(testing::error_of([] { fail_at("a\nb", "no tensor '{}'", "\x1b[2J"); }) ==
        "a\\nb: error: no tensor '\\033[2J'\n");
}

TEST_CASE("text is the same however an editor saved it") {
  using namespace std::string_view_literals;
  for (const std::string_view saved : {"a\nb\n"sv, "a\r\nb\r\n"sv, "a\rb\r"sv, "\xef\xbb\xbf\x61\r\nb\n"sv,
                                       "\xff\xfe\x61\0\r\0\n\0b\0\n\0"sv, "\xfe\xff\0a\0\n\0b\0\n"sv}) {
    std::string spare;
    CHECK(plain_text(saved, spare, "a.txt") == "a\nb\n");
  }
}

TEST_CASE("progress has a bar once there is something to count") {
  const Workload work = {"running", 200, "samples"};
  CHECK(describe_progress(work, 0, 2.2) == "running, 2 s");
  CHECK(describe_progress(work, 50, 3) == "running [#####               ] 25% of 200 samples, 9 s left");
  CHECK(describe_progress({"compiling"}, 0, 7) == "compiling, 7 s");
}

}  // namespace
}  // namespace npu
