# Compiles a text file into a target as `const char SYMBOL[]`.
function(embed_text target symbol path)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  set(source ${PROJECT_BINARY_DIR}/generated/${symbol}.c)
  file(GENERATE OUTPUT ${source} CONTENT "const char ${symbol}[] = {${bytes}0};\n")
  target_sources(${target} PRIVATE ${source})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endfunction()
