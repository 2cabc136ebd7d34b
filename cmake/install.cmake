# What `make install` and the Debian package hold: the executable with its man page and bash completion, and the
# tracker as a shared library with its header, a pkg-config file and an example.

add_library(tpctrack_library SHARED kernels/api/error.c)
set_target_properties(tpctrack_library PROPERTIES OUTPUT_NAME tpctrack VERSION ${PROJECT_VERSION}
                                                  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: tpc_*; local: *; };\n")
target_link_options(tpctrack_library PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map)
# Asking for the functions that the header declares draws all they need out of the static library.
file(READ kernels/tpctrack.h header)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels/tpctrack.h)
string(REGEX MATCHALL "tpc_[a-z0-9_]+\\(" functions "${header}")
list(TRANSFORM functions REPLACE "(.*)\\(" "LINKER:--undefined=\\1")
target_link_options(tpctrack_library PRIVATE ${functions})
target_link_libraries(tpctrack_library PRIVATE tpctrack_kernels)

add_custom_command(TARGET tpctrack POST_BUILD COMMAND tpctrack --manual > tpctrack.1
                   COMMAND tpctrack --bash-completion > tpctrack.bash)

# The paths are relative to the file itself, so the installation can be moved.
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT tpctrack.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@to_headers@

Name: tpctrack
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -ltpctrack
]])

install(TARGETS tpctrack tpctrack_library)
install(FILES kernels/tpctrack.h TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/tpctrack.pc DESTINATION ${pkgconfig_folder})
install(FILES ${PROJECT_BINARY_DIR}/tpctrack.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/tpctrack.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME tpctrack)
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)

set(CPACK_PACKAGE_CONTACT "The tpctrack project")
set(CPACK_PACKAGE_DESCRIPTION "Finds tracks in the clusters of the ALICE Time Projection Chamber, on a CPU or a GPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The viewer loads these when it starts.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libglfw3, libglew2.2, libfreetype6, libegl1, libegl-mesa0, libgl1-mesa-dri")
set(CPACK_STRIP_FILES ON)
include(CPack)
