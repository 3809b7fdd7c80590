include(solution.cmake)

# The simulator and the harness are built without sanitizers; see sim/sim.h. Each library is one
# translation unit, which makes the first build several times shorter.
function(kata_library name)
  add_library(${name} ${ARGN})
  target_include_directories(${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE ${own_warnings} -UNDEBUG)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

kata_library(support STATIC support/files.cc support/json.cc support/process.cc)
target_link_libraries(support PUBLIC jsoncpp_lib)

kata_library(sim OBJECT
  sim/abseil_mutex.cc sim/abseil_unwatched.cc sim/budget.cc sim/clock.cc sim/entropy.cc
  sim/failure.cc sim/hooks.cc sim/libstdcxx.cc sim/locks.cc sim/module.cc sim/once.cc
  sim/platform.cc sim/progress.cc sim/run.cc sim/scheduler.cc sim/stack.cc sim/strategy.cc
  sim/thread_locals.cc sim/threads.cc sim/time.cc sim/unsupported.cc sim/waits.cc)
# The compiler must not turn loops into calls of memcpy or memset, which the sanitizers watch.
target_compile_options(sim PRIVATE -O2 -fno-builtin -U_FORTIFY_SOURCE)
target_link_libraries(sim PUBLIC absl::synchronization absl::time ${CMAKE_DL_LIBS})

kata_library(sim_watched OBJECT sim/abseil_watched.cc sim/libstdcxx_watched.cc)
target_compile_options(sim_watched PRIVATE ${watched_options})
target_link_libraries(sim_watched PUBLIC absl::status absl::statusor absl::synchronization)

kata_library(harness STATIC
  harness/batch.cc harness/child.cc harness/outcome.cc harness/registry.cc harness/replay.cc
  harness/sanitizer.cc harness/scenario.cc harness/statement.cc harness/supervisor.cc
  harness/symbols.cc harness/uncaught.cc harness/watchdog.cc)
set_source_files_properties(harness/uncaught.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-O0;-fno-exceptions;-fno-unwind-tables;-fno-asynchronous-unwind-tables")
target_link_libraries(harness PUBLIC GTest::gtest support)

kata_library(harness_main STATIC harness/main.cc)
target_link_libraries(harness_main PUBLIC harness)

# Older ThreadSanitizers cannot start under the address randomisation of newer kernels.
execute_process(COMMAND setarch -R true RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
if(NOT refused)
  set(fixed_addresses setarch -R)
endif()

# A program that runs checks. Of an inline function's copies the first on the link line is kept, and
# that must be an instrumented one: hence the harness is a static library, which comes last.
function(kata_watched_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/katas/include")
  target_compile_options(${name} PRIVATE ${own_warnings} ${watched_options})
  target_link_options(${name} PRIVATE ${sanitizer} ${linker})
  target_link_libraries(${name} PRIVATE sim_watched sim harness)
  set_target_properties(${name} PROPERTIES
    ENABLE_EXPORTS ON CROSSCOMPILING_EMULATOR "${fixed_addresses}")
endfunction()

add_subdirectory(bench)

set(graded "")
foreach(kata IN LISTS katas)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kata})
  file(GLOB checks RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${kata}/*_checks.cc)
  kata_watched_program(${kata}_grader ${checks} harness/paths.cc)
  target_link_libraries(${kata}_grader PRIVATE harness_main)
  target_compile_options(${kata}_grader PRIVATE  # CMake drops a definition that has a # in it.
    "-DKATA_STATEMENT=\"${PROJECT_SOURCE_DIR}/katas/${kata}/README.md\""
    "-DKATA_MODULE=\"${PROJECT_BINARY_DIR}/${kata}_solution.so\"")
  kata_prelude(${kata})
  # The command touches this file when a header has changed and kept an old modification time.
  set_property(SOURCE ${checks} PROPERTY OBJECT_DEPENDS "${PROJECT_BINARY_DIR}/${kata}_prelude.h")

  set(folder "${PROJECT_SOURCE_DIR}/solutions/${kata}")
  if(KATA_SOLUTIONS)
    set(folder "${KATA_SOLUTIONS}")
    if(EXISTS "${folder}/${kata}/${kata}.h")
      set(folder "${folder}/${kata}")
    endif()
  endif()
  if(EXISTS "${folder}/${kata}.h")
    message(STATUS "${kata}: grading ${folder}/${kata}.h")
    kata_module(${kata} "${folder}")
    add_test(NAME ${kata} COMMAND ${fixed_addresses} $<TARGET_FILE:${kata}_grader>)
    list(APPEND graded ${kata})
  else()
    message(STATUS "${kata}: not graded, as there is no ${folder}/${kata}.h")
    set_target_properties(${kata}_grader PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()
if(KATA_SOLUTIONS)
  if(NOT graded)
    message(FATAL_ERROR "KATA_SOLUTIONS (${KATA_SOLUTIONS}) holds no KATA.h for any of: ${katas}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${KATA_SOLUTIONS}")
endif()

# The tests of the simulator, the harness and the provided headers. They are compiled and loaded as
# a solution is, and are their own module under test.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tests)
file(GLOB tests tests/*_test.cc)
add_library(sim_test_cases MODULE EXCLUDE_FROM_ALL ${tests})
target_compile_options(sim_test_cases PRIVATE ${compile_args} ${own_warnings})
target_link_libraries(sim_test_cases PRIVATE ${link_args})
target_include_directories(sim_test_cases SYSTEM PRIVATE
  $<TARGET_PROPERTY:GTest::gtest,INTERFACE_INCLUDE_DIRECTORIES>
  $<TARGET_PROPERTY:jsoncpp_lib,INTERFACE_INCLUDE_DIRECTORIES>)
# Only the module calls the harness, so the linker would take nothing from the library.
kata_watched_program(sim_test EXCLUDE_FROM_ALL tests/main.cc $<TARGET_OBJECTS:harness>)
target_compile_definitions(sim_test PRIVATE KATA_MODULE="$<TARGET_FILE:sim_test_cases>")
add_dependencies(sim_test sim_test_cases)
