# A user's project. It finds an installed Anax, or builds the one in ANAX_CHECKOUT as its own part.
cmake_minimum_required(VERSION 3.18)
project(consumer C)

if(ANAX_CHECKOUT)
    include(FetchContent)
    FetchContent_Declare(anax SOURCE_DIR ${ANAX_CHECKOUT})
    FetchContent_MakeAvailable(anax)
else()
    find_package(anax 0.1 REQUIRED)
endif()

add_executable(shared main.c)
target_link_libraries(shared PRIVATE anax::anax)

add_executable(static main.c)
target_link_libraries(static PRIVATE anax::static)
