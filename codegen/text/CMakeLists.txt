npu_library(npu_text
  SOURCES
    arguments.cc
    contents.cc
    cores.cc
    formula.cc
    grammar.cc
    literals.cc
    parse.cc
    print.cc
    print_core.cc
    print_formula.cc
    words.cc
  USES npu_lower Boost::headers)
