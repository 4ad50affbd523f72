# A user's project. It finds an installed Anax, or builds the one at ANAX_URL as its own part.
cmake_minimum_required(VERSION 3.18)
project(consumer C)

if(ANAX_URL)
    include(FetchContent)
    FetchContent_Declare(anax GIT_REPOSITORY ${ANAX_URL} GIT_TAG main)
    FetchContent_MakeAvailable(anax)
else()
    find_package(anax 0.1 REQUIRED)
endif()

add_executable(shared main.c)
target_link_libraries(shared PRIVATE anax::anax)

add_executable(static main.c)
target_link_libraries(static PRIVATE anax::static)
