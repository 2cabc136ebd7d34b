# The viewer needs its libraries' headers and a font to build.
# The libraries themselves are loaded when it starts, so the executable runs without them.
set(TPC_DISPLAY auto CACHE STRING "Build the event display: on, off, or auto if its packages are there")
string(TOLOWER "${TPC_DISPLAY}" wanted)

set(built OFF)
if(wanted)
  set(font_folders /usr/share/fonts /usr/local/share/fonts)
  set(font_suffixes opentype/inter truetype/dejavu dejavu-sans-fonts dejavu TTF)
  find_file(TPC_REGULAR_FONT NAMES Inter-Regular.otf DejaVuSans.ttf PATHS ${font_folders} PATH_SUFFIXES ${font_suffixes})
  find_file(TPC_BOLD_FONT NAMES Inter-SemiBold.otf DejaVuSans-Bold.ttf PATHS ${font_folders}
            PATH_SUFFIXES ${font_suffixes})
  find_path(TPC_CGLM_FOLDER cglm/cglm.h)
  pkg_check_modules(viewer QUIET glfw3>=3.3 egl freetype2)
  pkg_check_modules(glew QUIET glew>=2.1)
  if(viewer_FOUND AND glew_FOUND AND TPC_CGLM_FOLDER AND TPC_REGULAR_FONT AND TPC_BOLD_FONT)
    set(built ON)
  elseif(NOT wanted STREQUAL auto)
    message(FATAL_ERROR "The display needs libglfw3-dev libglew-dev libegl-dev libfreetype-dev libcglm-dev fonts-inter")
  endif()
endif()
message(STATUS "Event display: ${built}")

add_library(tpctrack_display STATIC theme.c)
target_link_libraries(tpctrack_display PUBLIC tpctrack_qa)
if(NOT built)
  target_sources(tpctrack_display PRIVATE absent.c)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS scene/*.c ui/*.c gl/*.c)
file(GLOB shaders gl/*.glsl)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" glew_series ${glew_VERSION})
target_sources(tpctrack_display PRIVATE display.c library.c ${sources})
set_source_files_properties(gl/shaders.c PROPERTIES OBJECT_DEPENDS "${shaders}")
target_include_directories(tpctrack_display SYSTEM PRIVATE ${viewer_INCLUDE_DIRS} ${glew_INCLUDE_DIRS} ${TPC_CGLM_FOLDER})
target_compile_definitions(
  tpctrack_display
  PUBLIC TPC_HAS_DISPLAY
  PRIVATE TPC_REGULAR_FONT="${TPC_REGULAR_FONT}" TPC_BOLD_FONT="${TPC_BOLD_FONT}"
          TPC_SHADER_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/gl" TPC_GLEW_LIBRARY="libGLEW.so.${glew_series}")
target_link_libraries(tpctrack_display PUBLIC ${CMAKE_DL_LIBS})
