# The Python package. The target anax_python stages it in BUILD/python, for PYTHONPATH. Under
# scikit-build-core, the install component `python` is the content of the wheel.

if(SKBUILD)
    set(need REQUIRED)
else()
    set(need QUIET)
endif()
find_package(Python 3.11 ${need} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    message(NOTICE "anax: the headers of Python 3.11 or later were not found, so the Python "
        "package is not built. Install them (Debian: python3-dev) or set Python_EXECUTABLE.")
    return()
endif()

set(stage ${PROJECT_BINARY_DIR}/python/anax)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(anax_python MODULE ${sources})
target_link_libraries(anax_python PRIVATE anax::anax Python::Module)
target_compile_definitions(anax_python PRIVATE Py_LIMITED_API=0x030B0000)
set_target_properties(anax_python PROPERTIES
    PREFIX ""
    OUTPUT_NAME _native
    SUFFIX .abi3.so
    C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${stage}
    INSTALL_RPATH $ORIGIN/lib)
add_dependencies(anax_python anax_cli)

if(NOT SKBUILD)
    file(MAKE_DIRECTORY ${stage})
    file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/anax anax/*)
    list(REMOVE_ITEM entries __pycache__)
    foreach(entry IN LISTS entries)
        file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/anax/${entry} ${stage}/${entry} SYMBOLIC)
    endforeach()
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_anax_autoload.py ${stage}/../_anax_autoload.py
        SYMBOLIC)
    file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${stage}/bin SYMBOLIC)
    return()
endif()

set(libraries anax anax_tools)
# A wheel holds no links. So each file has its soname, and libanax.so is a script for the linker.
set_target_properties(${libraries} PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/libanax.so "INPUT(libanax.so.${PROJECT_VERSION_MAJOR})\n")

if(TARGET PkgConfig::anax_fabric)
    add_library(anax_fabric_stub MODULE fabric_stub.c)
    target_link_libraries(anax_fabric_stub PRIVATE PkgConfig::anax_fabric)
    target_link_options(anax_fabric_stub PRIVATE LINKER:--no-as-needed)
    set_target_properties(anax_fabric_stub PROPERTIES
        OUTPUT_NAME anax-fabric INSTALL_RPATH_USE_LINK_PATH ON)
    add_dependencies(anax_python anax_fabric_stub)
    list(APPEND libraries anax_fabric_stub)
endif()

install(FILES _anax_autoload.py DESTINATION . COMPONENT python)
install(TARGETS anax_python LIBRARY DESTINATION anax COMPONENT python)
install(TARGETS anax_cli RUNTIME DESTINATION anax/bin COMPONENT python)
install(TARGETS ${libraries} LIBRARY DESTINATION anax/lib COMPONENT python NAMELINK_SKIP)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libanax.so DESTINATION anax/lib COMPONENT python)
install(DIRECTORY ../include/anax DESTINATION anax/include COMPONENT python)
