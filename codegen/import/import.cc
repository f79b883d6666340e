#include "codegen/import/import.h"

#include "codegen/import/draft.h"
#include "codegen/import/tflite/importer.h"
#include "support/base/file.h"
#include "support/base/in_file.h"

namespace npu {
namespace {

Draft read_draft(ByteSpan bytes) { return {tflite::import(bytes)}; }

}  // namespace

ir::Graph import_model(const std::string& path, const ImportOptions& options) {
  return parse_model(read_file(path).bytes(), path, options);
}

ir::Graph parse_model(ByteSpan bytes, const std::string& path, const ImportOptions& options) {
  return in_file(path, [&] { return finish(read_draft(bytes), options); });
}

}  // namespace npu
