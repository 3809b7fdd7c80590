set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src tests)

# In two translation units, which is the quickest first build on two cores.
file(GLOB sources src/*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
list(LENGTH sources count)
math(EXPR half "(${count} + 1) / 2")
add_library(command OBJECT ${sources})
set_target_properties(command PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${half})
target_include_directories(command PUBLIC src)
target_compile_options(command PUBLIC ${own_warnings})
target_link_libraries(command PUBLIC support)

add_executable(kata-command src/main.cc)
target_link_libraries(kata-command PRIVATE command)

file(GLOB tests tests/*.cc)
add_executable(command_test EXCLUDE_FROM_ALL ${tests})
target_precompile_headers(command_test PRIVATE <gtest/gtest.h> <json/value.h> <filesystem>)
target_link_libraries(command_test PRIVATE command GTest::gtest_main)

add_executable(kata-benchmark EXCLUDE_FROM_ALL
  bench/main.cc bench/speed.cc bench/verdicts.cc tests/corpus.cc)
target_include_directories(kata-benchmark PRIVATE tests)
target_link_libraries(kata-benchmark PRIVATE command)

include(install.cmake)
