# An emulator of AMD's cards, which takes the place of libhsa-runtime64. check.sh runs the HIP backend on it.
find_program(TPC_AMD_OBJDUMP NAMES llvm-objdump-15 llvm-objdump HINTS /opt/rocm/llvm/bin)
find_path(TPC_HSA_INCLUDE hsa/hsa_ext_amd.h PATHS /opt/rocm/include)
if(NOT TPC_AMD_OBJDUMP OR NOT TPC_HSA_INCLUDE)
  message(STATUS "Emulator of AMD cards: left out, as llvm-objdump and the HSA headers are not both found")
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(tpctrack_emulator SHARED ${sources})
set_target_properties(tpctrack_emulator PROPERTIES CXX_STANDARD 20 OUTPUT_NAME hsa-runtime64 SOVERSION 1
                                                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator)
target_include_directories(tpctrack_emulator PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(tpctrack_emulator SYSTEM PRIVATE ${TPC_HSA_INCLUDE})
target_compile_definitions(tpctrack_emulator PRIVATE OBJDUMP="${TPC_AMD_OBJDUMP}")
# It runs where it is built, and its loops over lanes want that processor's vectors and fused multiply-add.
target_compile_options(tpctrack_emulator PRIVATE -Wall -Wextra $<$<BOOL:${TPC_WERROR}>:-Werror> -march=native
                       -ftree-vectorize -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing
                       -fno-semantic-interposition)
target_link_options(tpctrack_emulator PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hsa/exports.map)
target_link_libraries(tpctrack_emulator PRIVATE Threads::Threads)
