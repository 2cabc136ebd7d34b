# The collision libraries go into the executable, which thus needs no file beside it.
file(GLOB libraries ${CMAKE_CURRENT_LIST_DIR}/libraries/*.lib)
set_source_files_properties(
  ${CMAKE_CURRENT_LIST_DIR}/library.c
  PROPERTIES OBJECT_DEPENDS "${libraries}" COMPILE_DEFINITIONS TPC_LIBRARY_FOLDER="${CMAKE_CURRENT_LIST_DIR}/libraries")

# GCC 12 drops the rounding from double to float and back when it vectorises a pair of them, which changes the digits.
file(GLOB sources ${CMAKE_CURRENT_LIST_DIR}/*.c)
set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
# These change no result. They let loops with roots and choices be vectorised, and rounding be inlined.
set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -fno-math-errno -fno-trapping-math)

option(TPC_TRANSPORT "Build tpctrack_transport, which makes collision libraries; needs Pythia 8 and Geant4" OFF)
if(TPC_TRANSPORT)
  enable_language(CXX)
  # Geant4's script, unlike its CMake package, does not ask for the headers of all that Geant4 was built with.
  find_program(TPC_GEANT4_CONFIG geant4-config REQUIRED)
  foreach(kind cflags libs)
    execute_process(COMMAND ${TPC_GEANT4_CONFIG} --${kind} OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(geant4_${kind} UNIX_COMMAND "${flags}")
  endforeach()
  list(TRANSFORM geant4_cflags REPLACE "^-I" "-isystem")
  find_path(TPC_PYTHIA_HEADERS Pythia8/Pythia.h REQUIRED)
  find_library(TPC_PYTHIA_LIBRARY pythia8 REQUIRED)
  file(GLOB sources ${CMAKE_CURRENT_LIST_DIR}/transport/*.cc)
  add_executable(tpctrack_transport ${sources})
  target_compile_features(tpctrack_transport PRIVATE cxx_std_17)
  target_compile_options(tpctrack_transport PRIVATE ${geant4_cflags} -Wno-pedantic -Wno-shadow)
  target_include_directories(tpctrack_transport SYSTEM PRIVATE ${TPC_PYTHIA_HEADERS})
  target_link_libraries(tpctrack_transport PRIVATE tpctrack_io ${geant4_libs} ${TPC_PYTHIA_LIBRARY})
endif()
