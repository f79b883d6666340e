npu_library(npu_object
  SOURCES
    annotations.cc
    archive.cc
    conventions.cc
    elf_writer.cc
    read_elf.cc
    write_elf.cc
  USES npu_isa npu_support)
