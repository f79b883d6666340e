# ONNX's own node tests, and random float and quantized networks against ONNX Runtime.
install_python onnx
for target in reference npu; do
  python tests/onnx/node_tests.py --target $target
  python tests/onnx/campaign.py --target $target --models 1000
done

# The tests leave out the targets that need a compiler.
for model in tests/onnx/fixtures/*; do npu-check "$model/model.onnx" --input "$model/input0.npy"; done

# They can be made again.
cp -rT tests/onnx build/onnx-fixtures
python build/onnx-fixtures/make_fixtures.py
