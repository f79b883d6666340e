# The recipe of examples/pytorch, on published weights. Each quantized operator must be within a step of ONNX Runtime.
install_python pytorch
for model in encoder resnet50; do
  examples/pytorch/run.sh $model build/pytorch/$model
  python tests/onnx/within_one_step.py build/pytorch/$model
done
