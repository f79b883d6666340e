cmake_minimum_required(VERSION 3.25)
project(Motion C)
enable_testing()

find_package(NPU REQUIRED)

npu_add_model(motion MODEL model.tflite KERNELS AbsDiff=abs_diff.s,abs_diff.nir)
npu_add_check(motion-agrees MODEL motion TARGETS reference npu)
