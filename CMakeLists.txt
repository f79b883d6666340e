cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

project(NPU VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "An exact toolchain for neural processing units")

option(NPU_BUILD_TESTS "Build the tests" ON)
option(NPU_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(NPU_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
set(NPU_ISA_DESCRIPTION isa/pulse/Pulse.td CACHE FILEPATH "The description to build for: Pulse, or a fork of it")
set(NPU_ISA_SEMANTICS "" CACHE STRING "C++ files with the functions of the instructions that a fork adds")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Targets.cmake)

add_subdirectory(support)
add_subdirectory(isa)
add_subdirectory(asm)
add_subdirectory(emu)
add_subdirectory(codegen)
add_subdirectory(runtime)
include(cmake/Install.cmake)

if(NPU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
