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

anax_find_library(sodium MODULE libsodium DEBIAN libsodium-dev)
anax_find_library(hwloc MODULE hwloc>=2.0 DEBIAN libhwloc-dev
    WITHOUT "ranks are not bound to cores, and caches and NUMA domains are unknown")
anax_find_library(jansson MODULE jansson>=2.11 DEBIAN libjansson-dev
    WITHOUT "there is no --json output, and tuning files can be neither written nor read")
if(ANAX_BUILD_TESTS)
    anax_find_library(cmocka MODULE cmocka DEBIAN libcmocka-dev WITHOUT "there are no tests")
endif()

# What libanax itself links with.
set(ANAX_LIBRARY_DEPENDENCIES sodium hwloc jansson)
