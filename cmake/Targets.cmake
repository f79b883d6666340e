# How this project's libraries and tools are declared.

# Generated files are included by their path under this folder, as sources are by theirs under the root.
set(NPU_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

add_custom_target(npu_generated)  # Every generated file, which the linter needs.
add_custom_target(npu_tools)      # Every tool, without the tests.

add_library(npu_options INTERFACE)
target_include_directories(npu_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(npu_options SYSTEM INTERFACE ${NPU_GENERATED_DIR})
target_compile_options(npu_options INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                       -ffunction-sections -fdata-sections $<$<CONFIG:Release>:-O2>
                       $<$<BOOL:${NPU_WARNINGS_AS_ERRORS}>:-Werror>)
# Float arithmetic is defined to the last bit, so a product and a sum must stay two steps.
target_compile_options(npu_options INTERFACE -ffp-contract=off)
# GCC 12 reports overlaps inside std::string that cannot happen (GCC bug 105329).
target_compile_options(npu_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Clang warns of a deprecated function inside the std::stable_sort of libstdc++ 12.
target_compile_options(npu_options INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
target_link_options(npu_options INTERFACE -Wl,--gc-sections)
if(NPU_SANITIZE)
  target_compile_options(npu_options INTERFACE -fsanitize=${NPU_SANITIZE} -fno-sanitize-recover=all -g1)
  target_link_options(npu_options INTERFACE -fsanitize=${NPU_SANITIZE})
endif()

# npu_library(NAME SOURCES file... USES library...)
function(npu_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC npu_options ${arg_USES})
endfunction()

# npu_tool(NAME [STATIC] SOURCES file... USES library...)
# STATIC suits a tool that loads no code at run time: it saves the dynamic loader's share of every start.
function(npu_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE npu_support ${arg_USES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_dependencies(npu_tools ${name})
  if(NOT NPU_SANITIZE)
    target_link_options(${name} PRIVATE $<IF:$<BOOL:${arg_STATIC}>,-static,-static-libstdc++$<SEMICOLON>-static-libgcc>)
  endif()
endfunction()
