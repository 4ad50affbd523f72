# CPack runs this on the installed files, to make them as Debian wants them.

set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
file(GLOB_RECURSE archive ${usr}/libanax.a)
execute_process(COMMAND ${CPACK_ANAX_STRIP} --strip-debug ${archive} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND gzip -9n ${usr}/share/man/man1/anax.1 COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${usr}/share/doc/anax/LICENSE ${usr}/share/doc/anax/copyright)
