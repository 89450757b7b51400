cmake_minimum_required(VERSION 3.16)
project(cgbrowse VERSION 1.0.0 DESCRIPTION "Interactive browser of call chains in Linux perf.data files" LANGUAGES C)

option(CGBROWSE_WERROR "Treat compiler warnings as errors" OFF)
option(CGBROWSE_TESTS "Build the tests if cmocka is installed" ON)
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

# Each source folder is one library, which links only what it may use.
function(add_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_folder(base needs::compression Threads::Threads m)
add_folder(perfdata base)
add_folder(symbols base needs::elfutils needs::binutils needs::debuginfod)
add_folder(unwind base symbols)
add_folder(model base perfdata symbols unwind needs::pcre2)
add_folder(ui base model needs::ncursesw)

include(cmake/Embed.cmake)
embed_text(ui default_config share/config)

add_executable(cgbrowse ui/main.c)
target_link_libraries(cgbrowse PRIVATE ui)
file(RELATIVE_PATH data_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/cgbrowse)
target_compile_definitions(cgbrowse PRIVATE
  CGBROWSE_VERSION="${PROJECT_VERSION}" CGBROWSE_DATA_FROM_BIN="${data_from_bin}")

# So that --demo works before installing.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/cgbrowse)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/share/demo ${PROJECT_BINARY_DIR}/share/cgbrowse/demo SYMBOLIC)
