option(CGBROWSE_FUZZ "Build the libFuzzer programs (needs clang)" OFF)

add_library(fuzz_support STATIC support.c)
target_link_libraries(fuzz_support PUBLIC ui)
target_compile_definitions(fuzz_support PUBLIC FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")

if(CGBROWSE_FUZZ)
  foreach(folder base perfdata readers symbols unwind model ui)
    target_compile_options(${folder} PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(${folder} INTERFACE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

foreach(harness archive binary jitdump readers recording text unwind)
  add_executable(replay-${harness} ${harness}.c replay.c)
  target_link_libraries(replay-${harness} PRIVATE fuzz_support)
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS inputs/${harness}/*)
  add_test(NAME replay-${harness} COMMAND replay-${harness} ${inputs})
  set_tests_properties(replay-${harness} PROPERTIES TIMEOUT 120)
  if(CGBROWSE_FUZZ)
    add_executable(fuzz-${harness} ${harness}.c)
    target_link_libraries(fuzz-${harness} PRIVATE fuzz_support -fsanitize=fuzzer)
  endif()
endforeach()

add_executable(every-cut cuts.c)
target_link_libraries(every-cut PRIVATE fuzz_support)
add_test(NAME every-cut COMMAND every-cut x86_64/zstd.data.xz s390x/frame-pointer.data.xz
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/fixtures)
