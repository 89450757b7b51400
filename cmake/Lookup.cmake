# Looks for libraries. Nothing is cached, so a build tree follows the packages that come and go.

# look_up(RESULT NAME...): the path of the first library that exists, or a false value.
function(look_up result)
  find_library(found NAMES ${ARGN})
  set(${result} ${found} PARENT_SCOPE)
  unset(found CACHE)
endfunction()

# want(TARGET HEADER NAME...): adds the first library that exists to needs::TARGET, and sets TARGET_FOUND.
# With no NAME, the header alone is wanted.
function(want target header)
  if(NOT TARGET needs::${target})
    add_library(needs::${target} INTERFACE IMPORTED)
  endif()
  find_path(found ${header})
  set(directory ${found})
  unset(found CACHE)
  set(library "")
  if(ARGN)
    look_up(library ${ARGN})
  endif()
  if(NOT directory OR (ARGN AND NOT library))
    set(${target}_FOUND FALSE PARENT_SCOPE)
    return()
  endif()
  target_include_directories(needs::${target} INTERFACE ${directory})
  target_link_libraries(needs::${target} INTERFACE ${library})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
  set(${target}_FOUND TRUE PARENT_SCOPE)
endfunction()

# need(TARGET HEADER NAMES APT DNF ZYPPER): as want, but stops and names the package if the library is missing.
function(need target header names apt dnf zypper)
  want(${target} ${header} ${names})
  if(NOT ${target}_FOUND)
    list(GET names -1 name)
    list(GET CMAKE_FIND_LIBRARY_SUFFIXES 0 suffix)
    message(FATAL_ERROR
      "lib${name}${suffix} or ${header} is missing.\n  Install ${apt} (apt), ${dnf} (dnf) or ${zypper} (zypper).")
  endif()
endfunction()

# link_if_present(TARGET NAME...): for what only some builds of a library depend on.
function(link_if_present target)
  look_up(library ${ARGN})
  if(library)
    target_link_libraries(needs::${target} INTERFACE ${library})
  endif()
endfunction()
