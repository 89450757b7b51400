# Finds the libraries, as interface targets named needs::*.
include(CheckCSourceCompiles)
find_package(Threads REQUIRED)

foreach(name compression elfutils binutils debuginfod pcre2 ncursesw)
  add_library(needs::${name} INTERFACE IMPORTED)
endforeach()

# need(TARGET HEADER LIBRARIES APT DNF ZYPPER): the first of LIBRARIES that exists, or a stop that names the package.
function(need target header libraries apt dnf zypper)
  list(GET libraries -1 name)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY NAMES ${libraries})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} is missing. Install ${apt} (apt), ${dnf} (dnf) or ${zypper} (zypper).")
  endif()
  target_include_directories(needs::${target} INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(needs::${target} INTERFACE ${${name}_LIBRARY})
endfunction()

need(compression zlib.h z zlib1g-dev zlib-devel zlib-devel)
need(compression zstd.h zstd libzstd-dev libzstd-devel libzstd-devel)
need(compression lzma.h lzma liblzma-dev xz-devel xz-devel)
need(elfutils elfutils/libdw.h dw libdw-dev elfutils-devel libdw-devel)
need(elfutils gelf.h elf libelf-dev elfutils-libelf-devel libelf-devel)
need(binutils dis-asm.h "opcodes-multiarch;opcodes" binutils-multiarch-dev binutils-devel binutils-devel)
need(binutils bfd.h "bfd-multiarch;bfd" binutils-multiarch-dev binutils-devel binutils-devel)
need(pcre2 pcre2.h pcre2-8 libpcre2-dev pcre2-devel pcre2-devel)
need(ncursesw curses.h ncursesw libncurses-dev ncurses-devel ncurses-devel)
target_compile_definitions(needs::ncursesw INTERFACE NCURSES_WIDECHAR=1)

find_path(deflate_INCLUDE_DIR libdeflate.h)
find_library(deflate_LIBRARY deflate)
if(deflate_INCLUDE_DIR AND deflate_LIBRARY)
  target_link_libraries(needs::compression INTERFACE ${deflate_LIBRARY})
  target_compile_definitions(needs::compression INTERFACE HAVE_LIBDEFLATE)
endif()

# Only the header is needed: the library is loaded at run time.
find_path(debuginfod_INCLUDE_DIR elfutils/debuginfod.h)
if(debuginfod_INCLUDE_DIR)
  target_link_libraries(needs::debuginfod INTERFACE ${CMAKE_DL_LIBS})
  target_compile_definitions(needs::debuginfod INTERFACE HAVE_DEBUGINFOD)
endif()

set(CMAKE_REQUIRED_INCLUDES ${bfd_INCLUDE_DIR})
check_c_source_compiles("
  #define PACKAGE
  #include <dis-asm.h>
  int main(void) { return dis_style_text; }" HAVE_STYLED_DISASSEMBLY)
if(HAVE_STYLED_DISASSEMBLY)
  target_compile_definitions(needs::binutils INTERFACE HAVE_STYLED_DISASSEMBLY)
endif()
