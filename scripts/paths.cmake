# Under Ninja, a path with one of these characters needs scripts/plain-depfile around the compiler.

set(paths "${PROJECT_SOURCE_DIR}${PROJECT_BINARY_DIR}${CMAKE_CXX_COMPILER}")
string(APPEND paths ${CMAKE_PREFIX_PATH} $ENV{CMAKE_PREFIX_PATH})
if(CMAKE_GENERATOR MATCHES Ninja AND paths MATCHES "['&*?^`$#<>]")
  set(plain_depfile bash "${CMAKE_CURRENT_LIST_DIR}/plain-depfile")
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER ${plain_depfile})
  set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
endif()
