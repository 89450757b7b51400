# The libraries, as interface targets named needs::*.
include(${CMAKE_CURRENT_LIST_DIR}/Lookup.cmake)
find_package(Threads REQUIRED)

if(CGBROWSE_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

need(compression zlib.h z zlib1g-dev zlib-devel zlib-devel)
need(compression zstd.h zstd libzstd-dev libzstd-devel libzstd-devel)
need(compression lzma.h lzma liblzma-dev xz-devel xz-devel)
want(compression libdeflate.h deflate)
if(compression_FOUND)
  target_compile_definitions(needs::compression INTERFACE HAVE_LIBDEFLATE)
endif()
# Archives that use these name the files: only so does CMake put them later on the link line.
get_target_property(compression_libraries needs::compression INTERFACE_LINK_LIBRARIES)

need(elfutils elfutils/libdw.h dw libdw-dev elfutils-devel libdw-devel)
need(elfutils gelf.h elf libelf-dev elfutils-libelf-devel libelf-devel)
if(CGBROWSE_STATIC)
  link_if_present(elfutils bz2)
  target_link_libraries(needs::elfutils INTERFACE ${compression_libraries})
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Binutils.cmake)

need(pcre2 pcre2.h pcre2-8 libpcre2-dev pcre2-devel pcre2-devel)
need(json json-c/json.h json-c libjson-c-dev json-c-devel libjson-c-devel)

# Before 1.3, the library cannot be told to keep quiet.
find_path(traceevent_headers traceevent/event-parse.h)
set(traceevent_can_be_quiet "")
if(traceevent_headers AND CGBROWSE_TRACEEVENT)
  file(STRINGS ${traceevent_headers}/traceevent/event-parse.h traceevent_can_be_quiet REGEX tep_set_loglevel)
endif()
unset(traceevent_headers CACHE)
add_library(needs::traceevent INTERFACE IMPORTED)
if(traceevent_can_be_quiet)
  want(traceevent traceevent/event-parse.h traceevent)
endif()
if(traceevent_FOUND)
  target_link_libraries(needs::traceevent INTERFACE ${CMAKE_DL_LIBS})
  target_compile_definitions(needs::traceevent INTERFACE HAVE_LIBTRACEEVENT)
elseif(CGBROWSE_TRACEEVENT)
  message(WARNING "The fields of tracepoints are left out. They need libtraceevent 1.3 or later: "
    "libtraceevent-dev (apt) or libtraceevent-devel (dnf, zypper).")
endif()

need(ncursesw curses.h ncursesw libncurses-dev ncurses-devel ncurses-devel)
link_if_present(ncursesw tinfow tinfo)
target_compile_definitions(needs::ncursesw INTERFACE NCURSES_WIDECHAR=1)

# The library is loaded at run time, which a static program cannot do.
want(debuginfod elfutils/debuginfod.h)
if(debuginfod_FOUND AND NOT CGBROWSE_STATIC)
  target_link_libraries(needs::debuginfod INTERFACE ${CMAKE_DL_LIBS})
  target_compile_definitions(needs::debuginfod INTERFACE HAVE_DEBUGINFOD)
endif()
