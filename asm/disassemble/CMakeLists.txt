npu_library(npu_disassemble
  SOURCES
    contents.cc
    data.cc
    decode.cc
    disassembler.cc
    embedding.cc
    listing.cc
    model.cc
  USES npu_object npu_tflite)
