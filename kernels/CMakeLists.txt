# The tracker library, tpctrack_kernels: the chain and the CPU backend, and each GPU backend whose tools are found.

find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB sources CONFIGURE_DEPENDS *.c */*.c backend/rtc/*.c)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(FILTER sources EXCLUDE REGEX "cpu_avx2.c$")
endif()
add_library(tpctrack_kernels STATIC ${sources})
set_target_properties(tpctrack_kernels PROPERTIES C_STANDARD 11 POSITION_INDEPENDENT_CODE ON)
target_include_directories(tpctrack_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tpctrack_kernels PUBLIC OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})
set_source_files_properties(tracker.c PROPERTIES COMPILE_DEFINITIONS TPC_VERSION="${PROJECT_VERSION}")

# Every operation is rounded as it is written, so that all backends give the same bytes. The vectoriser is off since
# gcc's fuses a multiplication and an addition in spite of the first flag.
target_compile_options(tpctrack_kernels PRIVATE -ffp-contract=off -fno-tree-vectorize -fno-math-errno)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(backend/cpu_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  target_compile_definitions(tpctrack_kernels PRIVATE TPC_WITH_AVX2)
endif()

# Adds a source with this code, which may use EMBED on the files in the remaining arguments.
function(embed_files name code)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include \"backend/embed.h\"\n${code}" @ONLY)
  target_sources(tpctrack_kernels PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}")
endfunction()

# The kernels' source, for run-time compilation.
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.h entries.cu)
set(code "#include \"backend/rtc/parts.h\"\n")
set(rows "")
foreach(name ${names})
  string(MAKE_C_IDENTIFIER tpc_text_of_${name} symbol)
  string(APPEND code "EMBED(${symbol}, \"${CMAKE_CURRENT_SOURCE_DIR}/${name}\")\n")
  string(APPEND rows "    {\"${name}\", ${symbol}},\n")
endforeach()
list(TRANSFORM names PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
embed_files(embedded_source "${code}const RtcFile tpc_embedded_files[] = {\n${rows}    {0}};\n" ${names})

include(backend/gpu/gpu.cmake)
