# The tracker library, tpctrack_kernels: the chain and the CPU backend, and each GPU backend whose tools are found.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/backend/gpu/")
add_library(tpctrack_kernels STATIC ${sources})
set_target_properties(tpctrack_kernels PROPERTIES C_STANDARD 11 POSITION_INDEPENDENT_CODE ON)
target_include_directories(tpctrack_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tpctrack_kernels PUBLIC OpenMP::OpenMP_C Threads::Threads m ${CMAKE_DL_LIBS})
set_source_files_properties(api/tracker.c PROPERTIES COMPILE_DEFINITIONS TPC_VERSION="${PROJECT_VERSION}")
set(always_validate $<OR:$<CONFIG:Debug>,$<BOOL:${TPC_SANITIZE}>,$<BOOL:${TPC_FUZZ}>>)
set_source_files_properties(run/contracts.c PROPERTIES COMPILE_DEFINITIONS TPC_ALWAYS_VALIDATE=${always_validate})

# Every operation is rounded as it is written, so that all backends give the same bytes. The vectoriser is off since
# gcc's fuses a multiplication and an addition in spite of the first flag.
target_compile_options(tpctrack_kernels PRIVATE -ffp-contract=off -fno-tree-vectorize -fno-math-errno)

include(backend/kernel_list.cmake)

# Adds a source with this code, which may use EMBED on the files in the remaining arguments.
function(embed_files name code)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include \"backend/embed.h\"\n${code}" @ONLY)
  target_sources(tpctrack_kernels PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}")
endfunction()

# The kernels' source, for run-time compilation.
file(GLOB_RECURSE paths CONFIGURE_DEPENDS *.h entries.cu)
list(APPEND paths ${generated}/kernel_lists.h ${generated}/kernel_bodies.h)
set(code "#include \"backend/rtc/parts.h\"\n")
set(rows "")
foreach(path ${paths})
  string(REPLACE "${CMAKE_CURRENT_BINARY_DIR}/" "" name ${path})
  string(REPLACE "${CMAKE_CURRENT_SOURCE_DIR}/" "" name ${name})
  string(MAKE_C_IDENTIFIER tpc_text_of_${name} symbol)
  string(APPEND code "EMBED(${symbol}, \"${path}\")\n")
  string(APPEND rows "    {\"${name}\", ${symbol}},\n")
endforeach()
embed_files(embedded_source "${code}const RtcFile tpc_embedded_files[] = {\n${rows}    {0}};\n" ${paths})

include(backend/gpu/gpu.cmake)
