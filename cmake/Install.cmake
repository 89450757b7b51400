# What `cmake --install` copies. The component named debian is only for the .deb; see Packages.cmake.
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS cgbrowse RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT program)
install(FILES share/config DESTINATION ${data}/cgbrowse COMPONENT program)
install(DIRECTORY share/demo DESTINATION ${data}/cgbrowse COMPONENT program)
install(FILES share/completions/cgbrowse.bash DESTINATION ${data}/bash-completion/completions RENAME cgbrowse
        COMPONENT program)

install(FILES share/man/cgbrowse.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT standard)
install(FILES share/completions/_cgbrowse DESTINATION ${data}/zsh/site-functions COMPONENT standard)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT standard)

# Debian has its own places for those three, and wants the man page compressed.
set(only_for_debian COMPONENT debian EXCLUDE_FROM_ALL)
install(CODE "execute_process(COMMAND gzip -9n INPUT_FILE \"${PROJECT_SOURCE_DIR}/share/man/cgbrowse.1\"
                              OUTPUT_FILE \"${PROJECT_BINARY_DIR}/cgbrowse.1.gz\")" ${only_for_debian})
install(FILES ${PROJECT_BINARY_DIR}/cgbrowse.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 ${only_for_debian})
install(FILES share/completions/_cgbrowse DESTINATION ${data}/zsh/vendor-completions ${only_for_debian})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright ${only_for_debian})
