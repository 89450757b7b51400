# libbfd and libopcodes, as needs::binutils. They have no pkg-config file and no stable interface, so both are probed.
include(CheckCSourceCompiles)

function(need_binutils)
  set(apt binutils-multiarch-dev)
  if(CGBROWSE_STATIC OR CGBROWSE_STATIC_BFD)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
    set(apt binutils-dev)
  endif()
  # A shared libopcodes is loaded when it is first needed. On Fedora, libopcodes.so only names the archive.
  look_up(opcodes opcodes-multiarch opcodes)
  get_filename_component(opcodes ${opcodes} REALPATH)
  if(opcodes MATCHES "/libopcodes-[0-9][^/]*\\.so$")
    want(binutils dis-asm.h)
    target_compile_definitions(needs::binutils INTERFACE SHARED_OPCODES="${opcodes}")
    target_link_libraries(needs::binutils INTERFACE ${CMAKE_DL_LIBS})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${opcodes})
  else()
    need(binutils dis-asm.h "opcodes-multiarch;opcodes" ${apt} binutils-devel binutils-devel)
  endif()
  need(binutils bfd.h "bfd-multiarch;bfd" ${apt} binutils-devel binutils-devel)

  # An archive does not bring what it depends on. openSUSE has nothing but the archive.
  look_up(bfd bfd-multiarch bfd)
  message(STATUS "Using ${bfd}")
  if(bfd MATCHES "\\.a$")
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
    link_if_present(binutils sframe)
    need(binutils bfd.h iberty libiberty-dev binutils-devel binutils-devel)
    target_link_libraries(needs::binutils INTERFACE ${compression_libraries} ${CMAKE_DL_LIBS})
  endif()

  # binutils 2.39 gave init_disassemble_info a fourth argument.
  get_target_property(CMAKE_REQUIRED_INCLUDES needs::binutils INTERFACE_INCLUDE_DIRECTORIES)
  set(CMAKE_REQUIRED_QUIET ON)
  unset(HAVE_STYLED_DISASSEMBLY CACHE)
  check_c_source_compiles("
    #define PACKAGE
    #include <dis-asm.h>
    int main(void) { return dis_style_text; }" HAVE_STYLED_DISASSEMBLY)
  if(HAVE_STYLED_DISASSEMBLY)
    target_compile_definitions(needs::binutils INTERFACE HAVE_STYLED_DISASSEMBLY)
  endif()
  check_c_source_compiles("
    #define PACKAGE
    #include <dis-asm.h>
    int main(void) { return (int)sizeof &disassemble_free_target; }" HAVE_DISASSEMBLE_FREE_TARGET)
  if(HAVE_DISASSEMBLE_FREE_TARGET)
    target_compile_definitions(needs::binutils INTERFACE HAVE_DISASSEMBLE_FREE_TARGET)
  endif()
endfunction()

need_binutils()

# libbfd brings libiberty, which has functions of these names too, not all with the same arguments.
foreach(name xmalloc xcalloc xmemdup xstrdup xstrndup)
  add_compile_definitions(${name}=base_${name})
endforeach()
