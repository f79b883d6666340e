# What `find_package(NPU)` gives; docs/firmware.md is its manual. The tools are the host's, and the driver is compiled by
# the project that asks, so the same package serves a cross build.

include_guard(GLOBAL)
cmake_policy(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/NPUFunctions.cmake)

block()
  # Through a link such as /lib to /usr/lib, the prefix would not be three folders up.
  file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR} here)
  cmake_path(SET prefix NORMALIZE ${here}/../../..)

  foreach(tool as cc check emu gen image ld objdump run tblgen)
    add_executable(NPU::npu-${tool} IMPORTED GLOBAL)
    set_target_properties(NPU::npu-${tool} PROPERTIES IMPORTED_LOCATION ${prefix}bin/npu-${tool})
  endforeach()

  # A project that only checks models needs no compiler.
  if(CMAKE_C_COMPILER_LOADED OR CMAKE_CXX_COMPILER_LOADED)
    set(driver ${prefix}share/npu/driver)
    _npu_add_c_library(npu_driver ${driver} ${driver}/npu_model.c ${driver}/npu_run.c)
    set_target_properties(npu_driver PROPERTIES EXCLUDE_FROM_ALL ON)
    add_library(NPU::driver ALIAS npu_driver)

    if(NOT CMAKE_CROSSCOMPILING)
      add_library(NPU::emulator STATIC IMPORTED GLOBAL)
      set_target_properties(NPU::emulator PROPERTIES IMPORTED_LOCATION ${prefix}lib/libnpu_emulator.a)
      target_include_directories(NPU::emulator INTERFACE ${prefix}include/npu)
      target_link_libraries(NPU::emulator INTERFACE NPU::driver)
      target_link_options(NPU::emulator INTERFACE LINKER:--gc-sections)
    endif()
  endif()
endblock()
