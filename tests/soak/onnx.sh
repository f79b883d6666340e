# ONNX's own node tests, and random float and quantized networks against ONNX Runtime.
install_python onnx
for target in reference npu; do
  python tests/onnx/node_tests.py --target $target
  python tests/onnx/campaign.py --target $target --models 1000
done
