# One executable holds every suite. tests/test_<topic>.c defines <topic>_suite(); other C files here are helpers.
find_small_library(check)
file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB topics RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
list(TRANSFORM topics REPLACE "^test_(.*)\\.c$" "X(\\1)")
list(JOIN topics " " topics)
file(CONFIGURE OUTPUT suite_list.h CONTENT "#define ALL_SUITES(X) ${topics}\n")

add_executable(tpctrack_tests ${sources})
add_dependencies(tpctrack_tests tpctrack)
target_include_directories(tpctrack_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(tpctrack_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                                  TPCTRACK_PATH="$<TARGET_FILE:tpctrack>")
target_link_libraries(tpctrack_tests PRIVATE tpctrack_standalone check::check)

# Its entry points are compiled in every build, so that they cannot rot.
add_library(tpctrack_fuzz_entry OBJECT fuzz/main.c)
target_link_libraries(tpctrack_fuzz_entry PUBLIC tpctrack_standalone)
add_dependencies(tpctrack_tests tpctrack_fuzz_entry)
if(TPC_FUZZ)
  add_executable(tpctrack_fuzz parsers.c)
  target_link_libraries(tpctrack_fuzz PRIVATE tpctrack_fuzz_entry -fsanitize=fuzzer)
endif()
