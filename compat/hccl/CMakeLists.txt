# HCCL and its runtime, over the public API. They share state, so they are one library with the
# vendor's three names. The build tree has the installed layout too, at ANAX_CANN_BUILD_DIR.
#   anax::hccl   libhccl.so, libascendcl.so and libacl_rt.so

set(cann lib/anax/cann)
set(cann_build ${PROJECT_BINARY_DIR}/${cann})
set(ANAX_CANN_INSTALL_DIR ${cann} CACHE INTERNAL "Where the CANN look-alike goes, in the prefix")
set(ANAX_CANN_BUILD_DIR ${cann_build} CACHE INTERNAL "The same in the build tree")

file(GLOB sources CONFIGURE_DEPENDS common/*.c runtime/*.c comm/*.c operator/*.c)
# These parts of src/base keep no state, so this library can have a copy.
set(base ${PROJECT_SOURCE_DIR}/src/base)
add_library(anax_hccl SHARED ${sources} ${base}/error.c ${base}/text.c)
add_library(anax::hccl ALIAS anax_hccl)
target_include_directories(anax_hccl
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${cann}/include>
    PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(anax_hccl PRIVATE anax::anax Threads::Threads ${CMAKE_DL_LIBS})
anax_link_found(anax_hccl PRIVATE jansson)
# The headers say what is exported. The names have no version, like the vendor's.
target_link_options(anax_hccl PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_PREFIX}/${cann}/lib64 ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(anax_hccl PROPERTIES
    OUTPUT_NAME hccl
    EXPORT_NAME hccl
    C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${cann_build}/lib64
    INSTALL_RPATH $ORIGIN/${to_lib}
    INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS anax_hccl EXPORT anax LIBRARY DESTINATION ${cann}/lib64)
add_dependencies(anax_installables anax_hccl)

file(MAKE_DIRECTORY ${cann_build}/lib64 ${cann_build}/include)
foreach(name ascendcl acl_rt)
    file(CREATE_LINK libhccl.so ${cann_build}/lib64/lib${name}.so SYMBOLIC)
    install(FILES ${cann_build}/lib64/lib${name}.so DESTINATION ${cann}/lib64)
endforeach()
foreach(folder hccl acl)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include/${folder} ${cann_build}/include/${folder}
        SYMBOLIC)
    install(DIRECTORY include/${folder} DESTINATION ${cann}/include)
endforeach()

# Both files find the rest from their own place, so the installed tree can be moved.
function(anax_hccl_configure bin libdir cann_dir script_folder pc_folder)
    file(RELATIVE_PATH ANAX_CANN_TO_BIN ${cann_dir} ${bin})
    file(RELATIVE_PATH ANAX_PC_TO_CANN ${libdir}/pkgconfig ${cann_dir})
    if(ANAX_PKGCONFIG_RPATH)
        set(ANAX_PC_RPATH [[ -Wl,-rpath,${libdir}]])
    endif()
    configure_file(set_env.sh.in ${script_folder}/set_env.sh @ONLY)
    configure_file(anax-hccl.pc.in ${pc_folder}/anax-hccl.pc @ONLY)
endfunction()

set(staged ${CMAKE_CURRENT_BINARY_DIR})
anax_hccl_configure(${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib ${cann_build}
    ${cann_build} ${PROJECT_BINARY_DIR}/lib/pkgconfig)
anax_hccl_configure(${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}
    ${CMAKE_INSTALL_PREFIX}/${cann} ${staged} ${staged})
install(FILES ${staged}/set_env.sh DESTINATION ${cann})
install(FILES ${staged}/anax-hccl.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

include(packages.cmake)
