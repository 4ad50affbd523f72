# Finds libraries through pkg-config, which also searches CMAKE_PREFIX_PATH. Each one that is found
# becomes the target PkgConfig::anax_NAME, which defines ANAX_HAVE_NAME.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Leaving out WITHOUT, which says what is lost, makes the library a required one.
function(anax_find_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODULE;DEBIAN;WITHOUT" "")
    string(TOUPPER ${name} upper_name)
    if(DEFINED ANAX_WITH_${upper_name} AND NOT ANAX_WITH_${upper_name})
        return()
    endif()

    pkg_check_modules(anax_${name} QUIET IMPORTED_TARGET GLOBAL ${arg_MODULE})
    set(advice "Install it (Debian: ${arg_DEBIAN}) or add its prefix to CMAKE_PREFIX_PATH.")
    if(anax_${name}_FOUND)
        target_compile_definitions(PkgConfig::anax_${name} INTERFACE ANAX_HAVE_${upper_name}=1)
    elseif(arg_WITHOUT)
        message(NOTICE "anax: ${arg_MODULE} was not found, so ${arg_WITHOUT}. ${advice}")
    else()
        message(FATAL_ERROR "Anax needs ${arg_MODULE}, which was not found. ${advice}")
    endif()
endfunction()

# Links `target` with those of the named libraries that were found.
function(anax_link_found target scope)
    foreach(name IN LISTS ARGN)
        if(TARGET PkgConfig::anax_${name})
            target_link_libraries(${target} ${scope} PkgConfig::anax_${name})
        endif()
    endforeach()
endfunction()

# The same for libraries that are loaded at run time, of which only the headers are needed.
function(anax_use_headers target)
    foreach(name IN LISTS ARGN)
        if(TARGET PkgConfig::anax_${name})
            string(TOUPPER ${name} upper_name)
            target_include_directories(${target} SYSTEM INTERFACE ${anax_${name}_INCLUDE_DIRS})
            target_compile_definitions(${target} INTERFACE ANAX_HAVE_${upper_name}=1
                ANAX_${upper_name}_LIBDIR="${anax_${name}_LIBDIR}")
        endif()
    endforeach()
endfunction()

# Scotch has no pkg-config file.
function(anax_find_scotch)
    find_path(ANAX_SCOTCH_INCLUDE scotch.h PATH_SUFFIXES scotch)
    find_library(ANAX_SCOTCH_LIBRARY scotch)
    if(NOT ANAX_SCOTCH_INCLUDE OR NOT ANAX_SCOTCH_LIBRARY)
        message(NOTICE "anax: Scotch was not found, so ranks cannot be placed. Install it (Debian: "
            "libscotch-dev) or add its prefix to CMAKE_PREFIX_PATH.")
        return()
    endif()
    add_library(PkgConfig::anax_scotch INTERFACE IMPORTED GLOBAL)
    target_include_directories(PkgConfig::anax_scotch INTERFACE ${ANAX_SCOTCH_INCLUDE})
    target_link_libraries(PkgConfig::anax_scotch INTERFACE ${ANAX_SCOTCH_LIBRARY})
    target_compile_definitions(PkgConfig::anax_scotch INTERFACE ANAX_HAVE_SCOTCH=1)
endfunction()

anax_find_library(sodium MODULE libsodium DEBIAN libsodium-dev)
anax_find_library(hwloc MODULE hwloc>=2.0 DEBIAN libhwloc-dev
    WITHOUT "ranks are not bound to cores, and caches and NUMA domains are unknown")
anax_find_library(jansson MODULE jansson>=2.11 DEBIAN libjansson-dev
    WITHOUT "there is no --json output, and no JSON file can be written or read")
anax_find_library(fabric MODULE libfabric>=1.11 DEBIAN libfabric-dev
    WITHOUT "a job cannot span hosts")
anax_find_library(pmix MODULE pmix DEBIAN libpmix-dev
    WITHOUT "ranks cannot start through the PMIx of mpirun or srun")
anax_find_library(zlib MODULE zlib DEBIAN zlib1g-dev WITHOUT "gzipped files cannot be read")
anax_find_library(yaml MODULE yaml-0.1 DEBIAN libyaml-dev WITHOUT "topology.yaml cannot be read")
anax_find_library(archive MODULE libarchive DEBIAN libarchive-dev
    WITHOUT "operator packages can be neither built nor installed")
if(ANAX_WITH_SCOTCH)
    anax_find_scotch()
endif()
if(ANAX_BUILD_TESTS)
    anax_find_library(cmocka MODULE cmocka DEBIAN libcmocka-dev WITHOUT "there are no tests")
endif()

# What libanax itself links with.
set(ANAX_LIBRARY_DEPENDENCIES sodium hwloc jansson)
# What it loads when it needs them.
set(ANAX_LOADED_DEPENDENCIES fabric pmix)
