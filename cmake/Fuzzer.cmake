# The fuzzer: one library of every folder below the command line, and the command itself.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libarchive libxxhash jansson libdw libelf libmd libnats libpcap zlib)
find_library(ZYDIS Zydis REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
list(FILTER core_sources EXCLUDE REGEX "^src/(runtime|helpers)/|^src/[a-z]*/main\\.c$|/own_start\\.c$")
add_library(core STATIC ${core_sources})
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES ${ZYDIS} Threads::Threads m supc++ stdc++)
# mirage-cc starts once for each file, and must not load TLS and the rest for nothing.
target_link_options(core PUBLIC LINKER:--as-needed)

# The report's page takes these in with .incbin, which no compiler reports as a dependency.
file(GLOB page_parts CONFIGURE_DEPENDS src/report/page/page.css src/report/page/page.js)
set_source_files_properties(src/report/page/page.c PROPERTIES OBJECT_DEPENDS "${page_parts}"
                            COMPILE_DEFINITIONS PAGE_PARTS="${PROJECT_SOURCE_DIR}/src/report/page")

add_executable(mirage src/cli/main.c)
target_link_libraries(mirage PRIVATE core)

# Prints the recovered control flow, for the benchmark and the tests to check.
add_executable(blocks tools/blocks.c)
target_link_libraries(blocks PRIVATE core)
set_target_properties(blocks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tools)

# Prints the tables of docs/afl.md.
add_executable(afl_table tools/afl_table.c)
target_link_libraries(afl_table PRIVATE core)
set_target_properties(afl_table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tools)

# Simulates the hosts of a cluster, for the benchmark and the tests.
add_executable(swarm tools/swarm.c)
target_link_libraries(swarm PRIVATE core)
set_target_properties(swarm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tools)
