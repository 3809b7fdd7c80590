# How a solution is compiled: the one source for this build's modules and for the command, which
# reads the arguments from compile.args and link.args in the build folder.

include("${CMAKE_CURRENT_LIST_DIR}/macro_guard.cmake")

if(KATA_SANITIZER STREQUAL thread)
  set(sanitizer -fsanitize=thread)
elseif(KATA_SANITIZER STREQUAL address)
  # g++'s null checks keep parts of Abseil from being constexpr. A null pointer still crashes.
  set(sanitizer -fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-sanitize=vptr,null,nonnull-attribute,returns-nonnull-attribute)
else()
  message(FATAL_ERROR "KATA_SANITIZER is '${KATA_SANITIZER}'; set it to thread or address")
endif()

include(CheckLinkerFlag)
foreach(name mold gold)
  check_linker_flag(CXX -fuse-ld=${name} KATA_HAS_${name})
  if(KATA_HAS_${name})
    set(linker -fuse-ld=${name})
    break()
  endif()
endforeach()

# For all code that runs under the simulator and in the sanitizer's sight.
set(watched_options ${sanitizer} -D_GLIBCXX_ASSERTIONS -UNDEBUG -U_FORTIFY_SOURCE -fno-plt
  "-I${CMAKE_CURRENT_LIST_DIR}/sim/include/c++" "-include${CMAKE_CURRENT_LIST_DIR}/sim/hooks.h")
# And for the solution alone. Without optimisation each call keeps its frame and its line.
set(solution_options -O0 -gdwarf-4 -g1 -fsanitize-coverage=trace-pc)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  list(TRANSFORM solution_options REPLACE "=trace-pc" "=bb,no-prune,trace-pc")
  set(prelude_options -fpch-instantiate-templates)
else()
  list(APPEND watched_options -Wno-tsan)  # About fences, which sim/hooks.cc takes care of.
endif()
set(wraps __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort __cxa_thread_atexit memmove
  memcpy _Znwm _Znam _ZnwmSt11align_val_t)
list(TRANSFORM wraps PREPEND "-Wl,--wrap=")

# A solution may use any part of Abseil.
get_target_property(abseil_type absl::synchronization TYPE)
if(NOT abseil_type STREQUAL SHARED_LIBRARY)
  message(FATAL_ERROR "The Abseil in ${absl_DIR} is static. Use your system's package, or build "
    "Abseil with -DBUILD_SHARED_LIBS=ON.")
endif()
get_property(imported DIRECTORY "${PROJECT_SOURCE_DIR}" PROPERTY IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "^absl::")
list(FILTER imported EXCLUDE REGEX "test|mock|matchers")
foreach(target IN LISTS imported)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    list(APPEND abseil "$<TARGET_FILE:${target}>")
  endif()
endforeach()
get_target_property(abseil_includes absl::base INTERFACE_INCLUDE_DIRECTORIES)
list(REMOVE_ITEM abseil_includes ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM abseil_includes PREPEND -isystem)

set(includes "-I${PROJECT_SOURCE_DIR}/katas/include" ${abseil_includes})
set(compile_args -std=c++20 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden ${warnings}
  -Wno-unused-parameter -Wno-sign-compare ${includes} "-I${CMAKE_CURRENT_LIST_DIR}"
  ${watched_options} ${solution_options})
# The module keeps its own copies of inline functions: the grader's may not be instrumented.
set(link_args -shared ${linker} ${wraps} -Wl,-Bsymbolic-functions -Wl,--as-needed ${abseil}
  "-Wl,-rpath,$<TARGET_FILE_DIR:absl::base>" -latomic)

function(kata_write_args name)
  list(JOIN ARGN "\n" lines)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/${name}.args" CONTENT "${lines}\n")
endfunction()
kata_write_args(compile "${CMAKE_CXX_COMPILER}" ${compile_args})
kata_write_args(link "${CMAKE_CXX_COMPILER}" ${link_args})
kata_write_args(editor -xc++-header -std=c++20 -Wall -Wthread-safety ${includes})

# The target KATA_prelude precompiles the headers that most solutions of a kata include. Both
# compilers take prelude.h.gch for `-include prelude.h`, but only as the first such option.
function(kata_prelude kata)
  kata_macro_guard(${kata})
  set(header "${PROJECT_BINARY_DIR}/${kata}_prelude.h")
  file(GENERATE OUTPUT "${header}"
    CONTENT "#include \"sim/hooks.h\"\n#include \"harness/prelude.h\"\n#include \"${kata}/interface.h\"\n")
  set(args ${compile_args})
  list(FILTER args EXCLUDE REGEX "^-include")
  add_custom_command(OUTPUT "${header}.gch"
    COMMAND ${plain_depfile} "${CMAKE_CXX_COMPILER}" ${args} ${prelude_options} -MD -MF "${header}.d"
      -xc++-header "${header}" -o "${header}.gch"
    DEPENDS "${header}" DEPFILE "${header}.d" COMMENT "Precompiling headers for ${kata}" VERBATIM)
  add_custom_target(${kata}_prelude DEPENDS "${header}.gch")
endfunction()

# The target KATA_solution is FOLDER/KATA.h behind the kata's adapter, for the plain CMake route.
function(kata_module kata folder)
  add_library(${kata}_solution MODULE ${kata}/adapter.cc)
  set_target_properties(${kata}_solution PROPERTIES PREFIX "")
  target_compile_options(${kata}_solution PRIVATE ${compile_args} -g2 "-iquote${folder}")
  target_compile_options(${kata}_solution PRIVATE "-DKATA_SOLUTION_FILE=\"${folder}/${kata}.h\""
    "-DKATA_SOLUTION=\"${PROJECT_BINARY_DIR}/${kata}_guard.h\"")
  if(NOT KATA_SOLUTIONS)
    target_compile_options(${kata}_solution PRIVATE ${own_warnings})
  endif()
  target_link_libraries(${kata}_solution PRIVATE ${link_args})
endfunction()
