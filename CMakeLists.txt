cmake_minimum_required(VERSION 3.18...3.31)

include(cmake/version.cmake)
project(anax
    VERSION ${ANAX_VERSION}
    DESCRIPTION "Programmable, topology-aware collective communication for CPUs"
    LANGUAGES C ASM)

# A project that embeds Anax gets the libraries and the command, and keeps its own settings.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" ANAX_TOP_LEVEL)

option(ANAX_BUILD_TESTS "Build the tests" ${ANAX_TOP_LEVEL})
option(ANAX_BUILD_EXAMPLES "Build the examples" ${ANAX_TOP_LEVEL})
option(ANAX_BUILD_PYTHON "Build the Python package if Python's headers are found" ${ANAX_TOP_LEVEL})
option(ANAX_WITH_HWLOC "Use hwloc if it is found" ON)
option(ANAX_WITH_JANSSON "Use Jansson if it is found" ON)
option(ANAX_WITH_FABRIC "Use libfabric if it is found" ON)
option(ANAX_WITH_PMIX "Use PMIx if it is found" ON)
option(ANAX_WITH_ZLIB "Use zlib if it is found" ON)
option(ANAX_WITH_YAML "Use libyaml if it is found" ON)
option(ANAX_WITH_ARCHIVE "Use libarchive if it is found" ON)
option(ANAX_WITH_SCOTCH "Use Scotch if it is found" ON)
option(ANAX_WERROR "Treat warnings as errors" OFF)
option(ANAX_PKGCONFIG_RPATH "Let programs linked by pkg-config find libanax.so by RPATH" ON)
set(ANAX_SANITIZE "" CACHE STRING "address (which includes undefined), thread, or empty")

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/exports.cmake)
include(cmake/library.cmake)
include(cmake/install.cmake)

add_subdirectory(src/tools)
add_subdirectory(src/cli)

file(GLOB layers CONFIGURE_DEPENDS compat/*/CMakeLists.txt)
foreach(layer IN LISTS layers)
    get_filename_component(folder ${layer} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

if(ANAX_BUILD_PYTHON)
    add_subdirectory(python)
endif()

if(ANAX_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()

if(ANAX_BUILD_TESTS AND TARGET PkgConfig::anax_cmocka)
    enable_testing()
    add_subdirectory(tests)
endif()

# The comparison with other libraries is built only on request, as the target anax_benchmarks.
if(ANAX_TOP_LEVEL)
    include(cmake/package.cmake)
    add_subdirectory(bench EXCLUDE_FROM_ALL)
    add_custom_target(anax_benchmarks)
    get_directory_property(folders DIRECTORY bench SUBDIRECTORIES)
    foreach(folder IN LISTS folders ITEMS bench)
        get_directory_property(benchmarks DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
        if(benchmarks)
            add_dependencies(anax_benchmarks ${benchmarks})
        endif()
    endforeach()
endif()
