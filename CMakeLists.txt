cmake_minimum_required(VERSION 3.21)
project(kata VERSION 1.0.0 LANGUAGES CXX DESCRIPTION "C++ concurrency katas, graded under a seeded scheduler")

set(KATA_SOLUTIONS "" CACHE PATH "A folder of KATA.h files to grade in place of the references")
set(KATA_SANITIZER thread CACHE STRING "thread, or address for AddressSanitizer with UBSan")
option(KATA_WERROR "Make warnings in the project's own code errors" OFF)
option(KATA_OWN_TESTS "Give ctest the project's own tests too, as scripts/test does" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

include(scripts/paths.cmake)

find_package(GTest CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(jsoncpp CONFIG REQUIRED)
find_program(KATA_ADDR2LINE addr2line REQUIRED)
find_program(KATA_PATCH patch REQUIRED)

# Designated initialisers leave members out on purpose. The only spelling of absl::MutexLock that
# every supported Abseil has is deprecated in the newest.
set(warnings -Wall -Wextra -Wno-missing-field-initializers -Wno-deprecated-declarations)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  list(APPEND warnings -Wthread-safety)
endif()
set(own_warnings ${warnings} $<$<BOOL:${KATA_WERROR}>:-Werror>)

# A kata is a folder of katas/ with a statement.
file(GLOB statements RELATIVE "${PROJECT_SOURCE_DIR}/katas" katas/*/README.md)
string(REPLACE /README.md "" katas "${statements}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS katas)

enable_testing()
add_subdirectory(graders)
add_subdirectory(scripts)

if(KATA_OWN_TESTS)
  include(GoogleTest)
  add_custom_target(own-tests)
  add_dependencies(own-tests kata-command kata-benchmark)
  foreach(kata IN LISTS katas)
    add_dependencies(own-tests ${kata}_grader ${kata}_prelude ${kata}_solution)
  endforeach()
  foreach(program command_test sim_test)
    add_dependencies(own-tests ${program})
    gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  endforeach()
endif()
