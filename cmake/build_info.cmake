# Run as a script on every build: writes OUTPUT, a C file with the commit of SOURCE and with COMPILER. The file is
# touched only if it changes, and nothing includes it, so a new commit costs one small compilation and the linking.

# `git archive` fills commit.txt in. Only the tree's own repository is asked, and never one that it was unpacked in.
file(READ ${SOURCE}/cmake/commit.txt described)
set(dirty false)
find_program(git git)
if(git AND EXISTS ${SOURCE}/.git)
  set(ask ${git} --no-optional-locks -C ${SOURCE})
  execute_process(COMMAND ${ask} log -1 --no-show-signature "--format=%H %ct" OUTPUT_VARIABLE described ERROR_QUIET)
  execute_process(COMMAND ${ask} status --porcelain --untracked-files=no OUTPUT_VARIABLE changes ERROR_QUIET)
  if(NOT changes STREQUAL "")
    set(dirty true)
  endif()
endif()

set(commit NULL)
set(time 0)
if(described MATCHES "^([0-9a-f]+) ([0-9]+)")
  set(commit "\"${CMAKE_MATCH_1}\"")
  set(time ${CMAKE_MATCH_2})
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "io/build_info.h"

const BuildInfo build_info = {@commit@, @time@, @dirty@, "@COMPILER@"};
]])
