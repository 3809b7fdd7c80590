# Writes KATA_guard.h, which is what an adapter's `#include KATA_SOLUTION` names. It includes
# KATA_SOLUTION_FILE, then gives every word of the adapter the meaning that it had before. So no
# macro of the solution reaches the adapter, whatever words a kata's author has used.
function(kata_macro_guard kata)
  set(words "")
  foreach(file "${CMAKE_CURRENT_SOURCE_DIR}/${kata}/adapter.cc"
               "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/harness/adapter.h")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" code)
    string(REGEX REPLACE "//[^\n]*" "" code "${code}")
    string(REGEX MATCHALL "[A-Za-z0-9_]+" found "${code}")
    list(APPEND words ${found})
  endforeach()
  list(REMOVE_DUPLICATES words)
  # Numbers, the compiler's own names, and ours.
  list(FILTER words EXCLUDE REGEX "^([0-9]|__|KATA_)")
  list(TRANSFORM words REPLACE ".+" "#pragma push_macro(\"\\0\")\n")
  list(JOIN words "" save)
  string(REPLACE "#pragma push_" "#pragma pop_" restore "${save}")
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/${kata}_guard.h"
    CONTENT "${save}#include KATA_SOLUTION_FILE\n${restore}")
endfunction()
