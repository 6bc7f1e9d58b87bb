# Run by CPack on the staged tree: puts it into the shape that Debian expects.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

file(GLOB pages ${share}/man/man1/*.1)
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(WRITE ${share}/doc/${CPACK_PACKAGE_NAME}/copyright
     "Mirage is under the Apache License 2.0: see /usr/share/common-licenses/Apache-2.0.\n")
execute_process(COMMAND chmod -R u+rw,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
