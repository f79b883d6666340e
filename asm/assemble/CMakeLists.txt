npu_library(npu_assemble
  SOURCES
    assembler.cc
    build_object.cc
    conditional_directives.cc
    data_directives.cc
    expansion_directives.cc
    files.cc
    fixups.cc
    instruction_checks.cc
    instructions.cc
    layout.cc
    literals.cc
    macro.cc
    operands.cc
    parser.cc
    program_directives.cc
    reader.cc
    reporter.cc
    room.cc
    scheduling.cc
    section_directives.cc
    sections.cc
    sources.cc
    symbol_directives.cc
    symbols.cc
    value.cc
    vocabulary.cc
  USES npu_support npu_isa npu_object npu_schedule Boost::headers)
# Joining neighbouring fields into one wide load stalls on the narrow stores that have just written them.
target_compile_options(npu_assemble PRIVATE -fno-tree-slp-vectorize)
