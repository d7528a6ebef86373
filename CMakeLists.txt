cmake_minimum_required(VERSION 3.25)
project(tephra VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A journaled drop-in replacement for Volcano's scheduler")

option(TEPHRA_TESTS "Build the tests; needs Check" OFF)
option(TEPHRA_WERROR "Treat warnings as errors" OFF)
option(TEPHRA_FUZZ "Build the libFuzzer targets, under ASan and UBSan; needs clang" OFF)
set(TEPHRA_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# One file is C++, to reach RE2. The C compiler builds it, so that their sanitizers agree.
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER ${CMAKE_C_COMPILER})
endif()
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)

add_compile_definitions(_GNU_SOURCE)
# A fused multiply-add rounds differently, and would make decisions depend on the build.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wconversion -Wvla
                    -Wformat-security "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>
                    $<$<BOOL:${TEPHRA_WERROR}>:-Werror>)
if(TEPHRA_FUZZ)
  set(TEPHRA_SANITIZE address,undefined)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()
if(TEPHRA_SANITIZE)
  add_compile_options(-fsanitize=${TEPHRA_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  # These two need a runtime that clang links only when it is called as clang++.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-sanitize=function,vptr>")
  add_link_options(-fsanitize=${TEPHRA_SANITIZE})
  add_compile_definitions(TEPHRA_SANITIZED)
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
foreach(package lmdb yaml-0.1 libuv libcurl yajl libzstd libxxhash libcrypto
                libmicrohttpd gnutls re2 jemalloc)
  pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package})
endforeach()
# It has no pkg-config file.
find_library(UNISTRING unistring REQUIRED)
# Debian 12 has the second name. Debian 13 has the first, in a file whose paths are relative, which
# CMake refuses in an imported target.
pkg_search_module(msgpack REQUIRED msgpack-c msgpack)
list(FILTER msgpack_INCLUDE_DIRS INCLUDE REGEX "^/")
add_library(PkgConfig::msgpack INTERFACE IMPORTED)
target_include_directories(PkgConfig::msgpack INTERFACE ${msgpack_INCLUDE_DIRS})
target_link_libraries(PkgConfig::msgpack INTERFACE ${msgpack_LINK_LIBRARIES})

# One library for each folder, linked only against what that folder may use.
function(tephra_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "EXCEPT" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.c
       ${folder}/*.cc)
  if(ARG_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCEPT})
  endif()
  add_library(tephra_${name} STATIC ${sources})
  target_link_libraries(tephra_${name} PUBLIC ${ARG_USES})
endfunction()

tephra_library(base core/base)
tephra_library(core core EXCEPT "^core/base/"
               USES tephra_base PkgConfig::msgpack PkgConfig::libxxhash PkgConfig::yajl
                    PkgConfig::re2 stdc++ m)
# For the vector loops. Neither option changes a result: nothing reads floating-point exceptions.
target_compile_options(tephra_core PRIVATE -ftree-vectorize -fno-trapping-math)
tephra_library(conf conf USES tephra_core PkgConfig::yaml-0.1 PkgConfig::libcrypto
                              ${UNISTRING})
tephra_library(journal journal
               USES tephra_base PkgConfig::lmdb PkgConfig::libzstd PkgConfig::libcrypto)
tephra_library(replay replay USES tephra_core tephra_journal)
tephra_library(watchers watchers
               USES tephra_core tephra_conf PkgConfig::libuv PkgConfig::libcurl Threads::Threads)
# A sanitizer brings its own malloc.
if(NOT TEPHRA_SANITIZE)
  target_link_libraries(tephra_watchers PUBLIC PkgConfig::jemalloc)
endif()
tephra_library(tools tools EXCEPT "^tools/main\\.c$"
               USES tephra_replay tephra_watchers PkgConfig::libmicrohttpd PkgConfig::gnutls)

# The report's page is built in: each file becomes a list of bytes that page.c includes.
foreach(name page.html page.css common.js charts.js groups.js incidents.js page.js panel.js
             start.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tools/cli/report/${name})
  file(READ tools/cli/report/${name} digits HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes "${digits}")
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "${bytes}\n")
endforeach()
set_source_files_properties(tools/cli/report/page.c PROPERTIES
                            INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/embedded)

set_source_files_properties(tools/cli/catalog.c PROPERTIES
                            COMPILE_DEFINITIONS PROJECT_VERSION="${PROJECT_VERSION}")

add_executable(tephra tools/main.c)
target_link_libraries(tephra PRIVATE tephra_tools)

include(tools/deploy/install.cmake)

if(TEPHRA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
