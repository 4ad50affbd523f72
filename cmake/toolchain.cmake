# Compiler settings for everything in this tree. There is no -march: kernels are chosen at run time.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    message(FATAL_ERROR "Anax runs on Linux only")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

add_compile_definitions(_GNU_SOURCE)
# Fused multiply-adds would let ranks with different instruction sets get different bits.
add_compile_options(-Wall -Wextra -ffp-contract=off)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    add_compile_options(-O3 -g)
endif()

if(ANAX_WERROR)
    add_compile_options(-Werror)
endif()

if(ANAX_SANITIZE STREQUAL "address")
    set(ANAX_SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(ANAX_SANITIZE STREQUAL "thread")
    set(ANAX_SANITIZER_FLAGS -fsanitize=thread)
elseif(ANAX_SANITIZE)
    message(FATAL_ERROR "ANAX_SANITIZE is '${ANAX_SANITIZE}'; use address or thread")
endif()
if(ANAX_SANITIZE)
    add_compile_options(${ANAX_SANITIZER_FLAGS} -O1 -g1 -fno-omit-frame-pointer)
    add_link_options(${ANAX_SANITIZER_FLAGS})
endif()

if(ANAX_TOP_LEVEL)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

    find_program(ANAX_CCACHE ccache)
    if(ANAX_CCACHE AND NOT DEFINED CMAKE_C_COMPILER_LAUNCHER)
        set(CMAKE_C_COMPILER_LAUNCHER ${ANAX_CCACHE})
    endif()
endif()
