# The project does not enable Fortran, so each MPI's own wrapper builds that program.
function(add_fortran_program family)
    find_program(ANAX_MPIFORT_${family} mpifort.${family})
    find_program(ANAX_GFORTRAN gfortran)
    if(NOT ANAX_MPIFORT_${family} OR NOT ANAX_GFORTRAN OR NOT ANAX_MPI_BY_PKGCONFIG)
        return()
    endif()
    set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpi_fortran_${family})
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/fortran.F90)
    add_library(mpi_fortran_${family}_c STATIC fortran_partner.c)
    target_link_libraries(mpi_fortran_${family}_c PRIVATE anax_mpi_${family}_peer)
    add_custom_command(OUTPUT ${program}
        COMMAND ${ANAX_MPIFORT_${family}} -fallow-argument-mismatch -w -o ${program} ${source}
            $<TARGET_FILE:mpi_fortran_${family}_c>
        DEPENDS ${source} fortran_calls.inc mpi_fortran_${family}_c VERBATIM)
    add_custom_target(mpi_fortran_${family}_program DEPENDS ${program})
    add_dependencies(mpi_trial_${family} mpi_fortran_${family}_program)
endfunction()

# The MPI libraries are not built with sanitizers, and their launchers do not survive them.
foreach(family openmpi mpich)
    if(TARGET anax_mpi_${family} AND NOT ANAX_SANITIZE)
        # The trial gets its MPI only through a library, which makes it harder to tell.
        add_library(mpi_trial_${family}_library SHARED trial.c)
        target_link_libraries(mpi_trial_${family}_library PRIVATE anax_mpi_${family}_peer)
        add_executable(mpi_trial_${family} trial_main.c)
        target_link_libraries(mpi_trial_${family} PRIVATE mpi_trial_${family}_library)
        add_executable(mpi_corners_${family} corners.c)
        target_link_libraries(mpi_corners_${family} PRIVATE anax_mpi_${family}_peer Threads::Threads)
        add_executable(mpi_folds_${family} folds.c)
        target_link_libraries(mpi_folds_${family} PRIVATE anax_mpi_${family}_peer)
        add_dependencies(mpi_trial_${family}
            mpi_corners_${family} mpi_folds_${family} anax_mpi_${family} anax_cli)
        add_fortran_program(${family})
    endif()
endforeach()
if(NOT ANAX_SANITIZE)
    set(programs ANAX_TEST_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    anax_add_python_test(test_preload.py ${programs})
    anax_add_python_test(test_applications.py)
    anax_add_python_test(test_hosts.py ${programs})
    set_tests_properties(mpi/applications mpi/hosts PROPERTIES LABELS long)
endif()
