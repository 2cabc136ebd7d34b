# One executable holds every suite. test_<topic>.c, in any folder here, defines <topic>_suite(); support/ has helpers.
find_small_library(check)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/fuzz/main\\.c$")
file(GLOB_RECURSE topics test_*.c)
list(TRANSFORM topics REPLACE "^.*/test_(.*)\\.c$" "X(\\1)")
list(JOIN topics " " topics)
file(CONFIGURE OUTPUT suite_list.h CONTENT "#define ALL_SUITES(X) ${topics}\n")

add_executable(tpctrack_tests ${sources})
add_dependencies(tpctrack_tests tpctrack)
target_include_directories(tpctrack_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(tpctrack_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                                  TPCTRACK_PATH="$<TARGET_FILE:tpctrack>")
target_link_libraries(tpctrack_tests PRIVATE tpctrack_standalone check::check)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(support/wide_lanes.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
endif()

# Its entry points are compiled in every build, so that they cannot rot.
add_library(tpctrack_fuzz_entry OBJECT fuzz/main.c)
target_link_libraries(tpctrack_fuzz_entry PUBLIC tpctrack_standalone)
add_dependencies(tpctrack_tests tpctrack_fuzz_entry)
if(TPC_FUZZ)
  add_executable(tpctrack_fuzz support/parsers.c)
  target_link_libraries(tpctrack_fuzz PRIVATE tpctrack_fuzz_entry -fsanitize=fuzzer)
endif()
