# What `cmake --install` puts in place, and the .deb that `cpack` makes of it.
include(GNUInstallDirs)

set(share ${PROJECT_BINARY_DIR}/share)
add_custom_command(
  OUTPUT ${share}/tephra.1.gz ${share}/tephra.bash ${share}/_tephra
  COMMAND ${CMAKE_COMMAND} -E make_directory ${share}
  COMMAND tephra manual > ${share}/tephra.1
  COMMAND gzip -9nf ${share}/tephra.1
  COMMAND tephra completion bash > ${share}/tephra.bash
  COMMAND tephra completion zsh > ${share}/_tephra
  DEPENDS tephra
  COMMENT "Making the man page and the completion scripts")
add_custom_target(tephra_share ALL
                  DEPENDS ${share}/tephra.1.gz ${share}/tephra.bash ${share}/_tephra)

install(TARGETS tephra)
# Under this name it is a plugin of kubectl.
file(CREATE_LINK tephra ${PROJECT_BINARY_DIR}/kubectl-tephra SYMBOLIC)
install(PROGRAMS ${PROJECT_BINARY_DIR}/kubectl-tephra TYPE BIN)
install(FILES ${share}/tephra.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${share}/tephra.bash RENAME tephra
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${share}/_tephra DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# Not with the docs, which slim images leave out.
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/tephra)
install(FILES tools/deploy/scheduler.yaml tools/deploy/shadow.yaml tools/deploy/alerts.yaml
        tools/deploy/serve.yaml
              tools/deploy/swap.yaml
        DESTINATION ${CMAKE_INSTALL_DATADIR}/tephra/deploy)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tephra maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "tephra schedules Kubernetes batch jobs as vc-scheduler does. It records every
event and decision, so it restarts safely, replays any cycle and explains why a
job waits.")
include(CPack)
