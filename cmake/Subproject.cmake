# What FetchContent and add_subdirectory get. The tools must run on the host even where the parent project compiles for
# a microcontroller, so they are built apart, installed into this folder, and found there like any other installation.
# That is done while the parent is configured, so that a new version of the toolchain is noticed when it is fetched.

set(NPU_HOST_OPTIONS "" CACHE STRING "Arguments for CMake as it configures the NPU toolchain for the host")

block(PROPAGATE NPU_DIR)
  set(build ${CMAKE_CURRENT_BINARY_DIR}/build)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/install)
  set(cmake ${CMAKE_COMMAND} -E env --unset=DESTDIR)
  if(CMAKE_CROSSCOMPILING)
    foreach(variable CC CXX CFLAGS CXXFLAGS LDFLAGS CMAKE_TOOLCHAIN_FILE)
      list(APPEND cmake --unset=${variable})
    endforeach()
  endif()
  list(APPEND cmake ${CMAKE_COMMAND})

  set(jobs $ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  if(NOT jobs)
    cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
  endif()

  message(STATUS "Building the NPU toolchain for the host, which takes some minutes the first time")
  execute_process(COMMAND ${cmake} -S ${CMAKE_CURRENT_SOURCE_DIR} -B ${build} -G ${CMAKE_GENERATOR} --log-level=WARNING
                          -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DNPU_BUILD_TESTS=OFF ${NPU_HOST_OPTIONS}
                  COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${cmake} --build ${build} --config Release --parallel ${jobs} COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${cmake} --install ${build} --prefix ${prefix} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  set(NPU_DIR ${prefix}/lib/cmake/NPU)
endblock()

include(${NPU_DIR}/NPUConfig.cmake)
