cmake_minimum_required(VERSION 3.16)
project(cgbrowse VERSION 2.0.0 DESCRIPTION "Interactive browser of call chains in Linux perf.data files" LANGUAGES C)

option(CGBROWSE_WERROR "Treat compiler warnings as errors" OFF)
option(CGBROWSE_TESTS "Build the tests if cmocka is installed" ON)
option(CGBROWSE_TRACEEVENT "Read the fields of tracepoints if libtraceevent is installed" ON)
option(CGBROWSE_STATIC_BFD "Link libbfd and libopcodes statically, as distributions require" OFF)
option(CGBROWSE_STATIC "Link everything statically, and leave out debuginfod" OFF)
set(CGBROWSE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion)
if(CGBROWSE_WERROR)
  add_compile_options(-Werror)
endif()
if(CGBROWSE_SANITIZE)
  add_compile_options(-fsanitize=${CGBROWSE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CGBROWSE_SANITIZE})
endif()
if(CGBROWSE_STATIC)
  add_link_options(-static)
endif()

# Each source folder is one library, which links only what it may use. scripts/lint holds the includes to these lines.
function(add_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_folder(base needs::compression Threads::Threads m)
add_folder(perfdata base)
add_folder(symbols base needs::elfutils needs::binutils needs::debuginfod)
add_folder(unwind base symbols needs::elfutils)
# Readers feed model/profile, and model/load calls them.
add_folder(readers base symbols model needs::json)
add_folder(model base perfdata readers symbols unwind needs::pcre2 needs::traceevent)
add_folder(ui base model needs::ncursesw)

include(cmake/Embed.cmake)
embed_text(ui default_config share/config)
embed_text(ui node_preload share/node-preload.cjs)
embed_text(ui builtin_terminfo_xterm share/terminfo/xterm-256color.txt)
embed_text(ui builtin_terminfo_vt100 share/terminfo/vt100.txt)

add_executable(cgbrowse ui/main.c)
target_link_libraries(cgbrowse PRIVATE ui)
if(CGBROWSE_STATIC)
  target_sources(cgbrowse PRIVATE cmake/no_dlopen.c)
  target_link_options(cgbrowse PRIVATE LINKER:--wrap=dlopen)
endif()
file(RELATIVE_PATH data_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/cgbrowse)
target_compile_definitions(cgbrowse PRIVATE
  CGBROWSE_VERSION="${PROJECT_VERSION}" CGBROWSE_DATA_FROM_BIN="${data_from_bin}")

# So that --demo works before installing.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/cgbrowse)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/share/demo ${PROJECT_BINARY_DIR}/share/cgbrowse/demo SYMBOLIC)

include(cmake/Install.cmake)
include(cmake/Packages.cmake)

if(CGBROWSE_TESTS AND EXISTS ${PROJECT_SOURCE_DIR}/tests/CMakeLists.txt)
  want(cmocka cmocka.h cmocka)
  if(cmocka_FOUND)
    # What cmocka 2 offers in place of assert_in_range is not in cmocka 1.1. Version 2.0.1 misspells the switch.
    target_compile_definitions(needs::cmocka INTERFACE
      CMOCKA_DISABLE_DEPRECATION_WARNINGS CMOCKA_DISABLE_DEPRECTATION_WARNINGS)
    enable_testing()
    add_subdirectory(tests)
  else()
    message(STATUS "The unit tests are left out. They need libcmocka-dev (apt) or libcmocka-devel (dnf, zypper).")
  endif()
endif()
