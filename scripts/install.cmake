# An installed kata is the prebuilt command beside the sources of the graders. It builds those on
# first use, with the user's compiler, in the user's cache.

set(home lib/kata)
# For every user, whatever the umask of whoever installs it. Folders that exist stay as they are.
install(CODE [[
  set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
  set(folders bin lib/kata share/bash-completion/completions share/zsh/vendor-completions)
  list(TRANSFORM folders PREPEND "${prefix}/")
  execute_process(COMMAND sh -c "umask 022 && mkdir -p \"$@\"" sh ${folders}
    COMMAND_ERROR_IS_FATAL ANY)
]])
install(TARGETS kata-command DESTINATION ${home})
set_target_properties(kata-command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(FILES ../CMakeLists.txt ../README.md DESTINATION ${home})
install(DIRECTORY ../docs ../graders ../katas ../scripts ../solutions DESTINATION ${home})
install(PROGRAMS build install-packages kata DESTINATION ${home}/scripts)
install(FILES completion/kata.bash DESTINATION share/bash-completion/completions RENAME kata)
install(FILES completion/kata.zsh DESTINATION share/zsh/vendor-completions RENAME _kata)

# The file `installed` holds a hash of the release. It names the build cache, because a package's
# files can be older than what was built from the release before.
install(CODE [[
  file(REMOVE "${prefix}/lib/kata/installed")
  file(GLOB_RECURSE files "${prefix}/lib/kata/*")
  set(release "")
  foreach(file IN LISTS files)
    file(SHA1 "${file}" hash)
    string(SHA1 release "${release}${hash}")
  endforeach()
  file(WRITE "${prefix}/lib/kata/installed" "${release}\n")
  file(CHMOD "${prefix}/lib/kata/installed" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  file(CREATE_LINK ../lib/kata/scripts/kata "${prefix}/bin/kata" SYMBOLIC)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES
    "${CMAKE_INSTALL_PREFIX}/lib/kata/installed" "${CMAKE_INSTALL_PREFIX}/bin/kata")
]])

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The kata maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:12), binutils, cmake (>= 3.21), ninja-build, patch, \
libgtest-dev, libabsl-dev (>= 20220623), libjsoncpp-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, clangd, mold")
include(CPack)
