# Lets text tests write models in the text form of codegen/import/onnx/schema.proto. Type 1 is float, and 7 is int64.

needs protoc

# declaration NAME TYPE DIMENSION...: a dimension that is no number is a symbol.
declaration() {
  local dimension dimensions=
  for dimension in "${@:3}"; do
    if [[ $dimension == [a-z]* ]]; then dimension="symbol: '$dimension'"; else dimension="extent: $dimension"; fi
    dimensions+="dimensions { $dimension } "
  done
  echo "{ name: '$1' type { tensor { element: $2 shape { $dimensions } } } }"
}

# encode FILE GRAPH [OPSET]
encode() {
  local folder=$NPU_SOURCE_DIR/codegen/import/onnx
  protoc --encode=npu.onnx.proto.Model -I "$folder" "$folder/schema.proto" >"$1" \
    <<<"opsets { version: ${3:-21} } graph { $2 }"
}

# refused GRAPH [OPTION...]: prints the error for a graph from x, a float [1, 4, 2, 2], to y.
refused() {
  encode model.onnx "inputs $(declaration x 1 1 4 2 2) outputs { name: 'y' } $1"
  fails 1 npu-check model.onnx --targets reference "${@:2}"
}
