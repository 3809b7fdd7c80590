# shellcheck shell=bash
# Sourced with KATA_ROOT set. Sets KATA_WORK, for attempts, and KATA_BUILD, for all that can be
# made again. Each compiler, set of libraries and installed release has a build folder of its own.

cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/kata
base=$KATA_ROOT/.build
[[ $base != *['#$<>']* ]] || base=$cache # CMake cannot build in such a folder.
release=
if [[ -e $KATA_ROOT/installed || ! -w $KATA_ROOT ]]; then
  base=$cache
  [[ $PWD != */work || ! -e progress.json ]] || : "${KATA_WORK:=$PWD}" # Already in there.
  : "${KATA_WORK:=$PWD/work}"
  [[ ! -e $KATA_ROOT/installed ]] || release=$(<"$KATA_ROOT/installed")
fi
compiler=$(stat -L -c '%n %s %Y' "$(command -v "${CXX:-c++}")" 2>/dev/null || true)
key=$(cksum <<<"$KATA_ROOT $release ${CXX:-} $compiler ${CMAKE_PREFIX_PATH:-} ${KATA_WERROR:-}")
export KATA_BUILD=$base/${key%% *} KATA_WORK=${KATA_WORK:-$KATA_ROOT/work}
