# CPack reads this once for each format. It picks the components of Install.cmake.
if(CPACK_GENERATOR STREQUAL DEB)
  set(CPACK_INSTALL_CMAKE_PROJECTS
      ${CPACK_CGBROWSE_BUILD} cgbrowse program /
      ${CPACK_CGBROWSE_BUILD} cgbrowse debian /)
endif()
