npu_library(npu_highway
  SOURCES
    band.cc
    builder.cc
    contraction.cc
    expression.cc
    generate.cc
    packing.cc
    reduction.cc
    scaling.cc
    sides.cc
  USES npu_ir)

npu_embed(npu_highway NAMESPACE npu::highway FUNCTION kernel_files
  FILES
    support/arithmetic/scalar.h
    support/arithmetic/vector-inl.h
    support/arithmetic/long-inl.h
    support/arithmetic/float-inl.h
    support/arithmetic/dot-inl.h
    codegen/highway/kernels/layout.h
    codegen/highway/kernels/elements-inl.h
    codegen/highway/kernels/expression-inl.h
    codegen/highway/kernels/staging-inl.h
    codegen/highway/kernels/contraction-inl.h
    codegen/highway/kernels/reduction-inl.h)
