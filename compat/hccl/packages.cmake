# What operator packages need beside HCCL: the vendor's commands, and the templates of `anax op new`.

# Puts a file at `place`, under the CANN look-alike of the build tree and of an installation.
function(anax_cann_file kind source place)
    get_filename_component(folder ${place} DIRECTORY)
    configure_file(${source} ${cann_build}/${place} COPYONLY)
    install(${kind} ${cann_build}/${place} DESTINATION ${cann}/${folder})
endfunction()

anax_cann_file(PROGRAMS bin/build.sh bin/build.sh)
anax_cann_file(PROGRAMS bin/npu-smi.sh bin/npu-smi)

set(templates ${PROJECT_SOURCE_DIR}/src/cli/op/templates)
anax_cann_file(FILES ${templates}/project.mk share/templates/algorithm/Makefile)
anax_cann_file(FILES ${templates}/algorithm.c.in share/templates/algorithm/op_algorithm/p2p.c)
anax_cann_file(FILES ${templates}/algorithm_test.mk share/templates/algorithm/testcase/Makefile)

set(example ${PROJECT_SOURCE_DIR}/examples/hccl_p2p)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${example}
    ${example}/*/*.[ch] ${example}/*/*.json ${example}/*/Makefile)
foreach(file IN LISTS files)
    anax_cann_file(FILES ${example}/${file} share/templates/operator/${file})
endforeach()
anax_cann_file(FILES ${templates}/project.mk share/templates/operator/Makefile)

# An installation has these headers in its prefix, and the build tree has them nowhere else.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/anax ${cann_build}/include/anax SYMBOLIC)
