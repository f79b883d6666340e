npu_library(npu_highway
  SOURCES
    band.cc
    builder.cc
    c_interface.cc
    contraction.cc
    copies.cc
    depthwise.cc
    encoding.cc
    expression.cc
    fusion.cc
    generate.cc
    grouping.cc
    last_table.cc
    layer.cc
    line_fit.cc
    members.cc
    memory.cc
    packing.cc
    picks.cc
    plane_fit.cc
    reduction.cc
    scaling.cc
    sides.cc
    source.cc
    tiling.cc
    turns.cc
    windows.cc
    winograd.cc
  USES npu_ir)

npu_embed(npu_highway NAMESPACE npu::highway FUNCTION common_files
  FILES
    support/arithmetic/scalar.h
    codegen/highway/kernels/program.h
    codegen/highway/kernels/plans.h
    codegen/highway/kernels/run.h)

npu_embed(npu_highway NAMESPACE npu::highway FUNCTION kernel_files
  FILES
    support/arithmetic/vector-inl.h
    support/arithmetic/long-inl.h
    support/arithmetic/float-inl.h
    support/arithmetic/dot-inl.h
    codegen/highway/kernels/elements-inl.h
    codegen/highway/kernels/expression-inl.h
    codegen/highway/kernels/copy-inl.h
    codegen/highway/kernels/widening-inl.h
    codegen/highway/kernels/staging-inl.h
    codegen/highway/kernels/contraction-inl.h
    codegen/highway/kernels/winograd-inl.h
    codegen/highway/kernels/depthwise-inl.h
    codegen/highway/kernels/reduction-inl.h)
