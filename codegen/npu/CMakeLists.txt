npu_library(npu_backend
  SOURCES
    blocks.cc
    code.cc
    compile.cc
    emit.cc
    homes.cc
    instructions.cc
    layer.cc
    loops.cc
    moves.cc
    passes.cc
    print.cc
    selection.cc
    states.cc
    tiling.cc
  USES npu_assemble npu_ir npu_link)
