# Every build compiles the targets, so that they keep up with the code; TEPHRA_FUZZ links them.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
set(shared story.c)

if(NOT TEPHRA_FUZZ)
  add_library(tephra_fuzz_targets OBJECT ${targets} ${shared} write_seeds.c)
  return()
endif()

add_library(tephra_fuzz_support STATIC ${shared})
target_link_libraries(tephra_fuzz_support PUBLIC tephra_conf)
add_executable(write_seeds write_seeds.c)
target_link_libraries(write_seeds PRIVATE tephra_fuzz_support)

foreach(source ${targets})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tephra_fuzz_support -fsanitize=fuzzer)
endforeach()
target_link_options(fuzz_kubeconfig PRIVATE -Wl,--wrap=file_read,--wrap=file_read_text)
