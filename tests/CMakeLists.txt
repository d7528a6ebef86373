pkg_check_modules(check REQUIRED IMPORTED_TARGET check)
pkg_check_modules(libssl REQUIRED IMPORTED_TARGET libssl)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(tephra_test_support STATIC ${support_sources})
target_link_libraries(tephra_test_support PUBLIC tephra_tools PkgConfig::check)
target_compile_definitions(tephra_test_support PUBLIC TEPHRA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One program for each folder of tests; CK_RUN_SUITE=NAME picks one file's suite.
foreach(folder core conf journal replay watchers tools)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE tephra_test_support)
  add_test(NAME ${folder} COMMAND test_${folder})
endforeach()
target_link_libraries(test_watchers PRIVATE PkgConfig::libssl)

# For cel/conformance.py, whose data is not part of the project.
add_executable(cel_evaluate cel/evaluate.c)
target_link_libraries(cel_evaluate PRIVATE tephra_core)

add_test(NAME links
         COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/links/check_links.py
                 ${PROJECT_SOURCE_DIR}
                 core/base=$<TARGET_FILE:tephra_base> core=$<TARGET_FILE:tephra_core>
                 conf=$<TARGET_FILE:tephra_conf> journal=$<TARGET_FILE:tephra_journal>
                 replay=$<TARGET_FILE:tephra_replay> watchers=$<TARGET_FILE:tephra_watchers>
                 tools=$<TARGET_FILE:tephra_tools>)

add_test(NAME layers
         COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/links/check_layers.py
                 ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/CMakeFiles/tephra_core.dir)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_BUILD_TYPE MATCHES "^Rel"
   AND NOT TEPHRA_SANITIZE)
  add_test(NAME vectors
           COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/links/check_vectors.py
                   $<TARGET_FILE:tephra_core>)
endif()

# Its test compiles it, without a sanitizer. This only tells clang-tidy how.
add_library(e2e_shim OBJECT EXCLUDE_FROM_ALL e2e/shim.c)

add_subdirectory(fuzz)
add_subdirectory(faults)
