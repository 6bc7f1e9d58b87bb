# The LLVM plugin, once for each LLVM, and the wrappers that load it.
set(MIRAGE_LLVM_CONFIG "" CACHE STRING "The llvm-config of each clang to serve; by default, all")
foreach(question oldest newest find)
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/llvm.sh ${question}
                    OUTPUT_VARIABLE llvm_${question} OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
string(REPLACE "\n" ";" llvm_configs "${llvm_find}")
if(MIRAGE_LLVM_CONFIG)
    set(llvm_configs ${MIRAGE_LLVM_CONFIG})
endif()
if(NOT llvm_configs)
    message(FATAL_ERROR "Found no clang ${llvm_oldest} to ${llvm_newest} with LLVM's headers: run "
                        "'scripts/packages.sh install build', or set MIRAGE_LLVM_CONFIG")
endif()

# LLVM's headers are most of each file, so compiling all as one takes a fraction of the time. Names
# that are private to a file must therefore differ from those of the other files.
set(plugin_source ${CMAKE_BINARY_DIR}/share/mirage/source)
file(GLOB_RECURSE plugin_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
     src/plugin/*.cpp src/plugin/*.h src/abi/*.h)
set(includes ${plugin_files})
list(FILTER includes INCLUDE REGEX "\\.cpp$")
list(TRANSFORM includes REPLACE ".+" "#include <\\0>\n")
string(CONCAT includes ${includes})
file(CONFIGURE OUTPUT ${plugin_source}/plugin.cpp CONTENT "${includes}")

# The sources are installed too: mirage-cc compiles them for a clang that this build has not seen.
# Binding at once makes a clang that lacks a symbol fail when it loads the plugin.
set(plugin_flags -fno-rtti -fno-exceptions -fvisibility=hidden)
set(plugin_link_flags -Wl,-z,now)
# LLVM 18's headers count on the C++ library to include this one.
set(missing_include -includecstdint)
string(JOIN " " flags -std=gnu++17 -O2 -w -DNDEBUG "'-DMIRAGE_VERSION=\"${PROJECT_VERSION}\"'"
       ${plugin_flags} ${missing_include} -fPIC -shared ${plugin_link_flags})
file(CONFIGURE OUTPUT ${plugin_source}/flags.txt CONTENT "${flags}\n")
set(copies)
foreach(file ${plugin_files})
    add_custom_command(OUTPUT ${plugin_source}/${file} DEPENDS src/${file} VERBATIM COMMENT ""
                       COMMAND install -D -m 644 ${PROJECT_SOURCE_DIR}/src/${file} ${plugin_source}/${file})
    list(APPEND copies ${plugin_source}/${file})
endforeach()
add_custom_target(plugin ALL DEPENDS ${copies})

set(llvm_majors)
set(known_clangs)
foreach(config ${llvm_configs})
    foreach(question includedir bindir version)
        execute_process(COMMAND ${config} --${question} OUTPUT_VARIABLE llvm_${question}
                        OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failure)
        if(failure)
            message(FATAL_ERROR "Cannot run ${config}: install LLVM's development files, "
                                "or name another one with 'make LLVM=VERSION' or LLVM_CONFIG=PATH")
        endif()
    endforeach()
    string(REGEX MATCH "^[0-9]+" major ${llvm_version})
    if(major LESS llvm_oldest)
        message(FATAL_ERROR "${config} is of LLVM ${llvm_version}: Mirage needs ${llvm_oldest} or later")
    elseif(major IN_LIST llvm_majors)
        continue()
    endif()
    list(APPEND llvm_majors ${major})
    string(APPEND known_clangs "\"${llvm_bindir}/clang\",")
    add_library(plugin-${major} MODULE ${plugin_source}/plugin.cpp)
    target_include_directories(plugin-${major} SYSTEM PRIVATE ${llvm_includedir})
    target_compile_options(plugin-${major} PRIVATE ${plugin_flags} -g1 $<$<EQUAL:${major},18>:${missing_include}>)
    target_link_options(plugin-${major} PRIVATE ${plugin_link_flags})
    set_target_properties(plugin-${major} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${MIRAGE_LIB_DIR})
    add_dependencies(plugin plugin-${major})
endforeach()
list(GET llvm_majors 0 llvm_major)

# A plugin of an earlier configuration would never be brought up to date.
file(GLOB stale_plugins ${MIRAGE_LIB_DIR}/plugin-*.so)
string(JOIN | wanted ${llvm_majors})
list(FILTER stale_plugins EXCLUDE REGEX "/plugin-(${wanted})\\.so$")
if(stale_plugins)
    file(REMOVE ${stale_plugins})
endif()

# What programs export for their libraries. Gold takes a pattern only from such a file, and warns if
# it matches one of the plugin's hidden names.
file(CONFIGURE OUTPUT ${MIRAGE_LIB_DIR}/exports.list CONTENT
     "{ __mirage_register; __mirage_checked_*; __mirage_peek_*; __mirage_phantom_*; __mirage_taint_*; __mirage_*_call; __mirage_testcase_*; __afl_manual_init; __afl_persistent_loop; };\n")

configure_file(src/cc/include/mirage-ijon.h ${MIRAGE_LIB_DIR}/mirage-ijon.h COPYONLY)

function(add_wrapper name is_cxx)
    add_executable(${name} src/cc/main.c)
    target_compile_definitions(${name} PRIVATE MIRAGE_IS_CXX=${is_cxx} "MIRAGE_KNOWN_CLANGS=${known_clangs}"
                               MIRAGE_OLDEST_CLANG=${llvm_oldest} MIRAGE_NEWEST_CLANG=${llvm_newest})
    target_link_libraries(${name} PRIVATE core)
    target_link_options(${name} PRIVATE -Wl,--as-needed)
endfunction()
add_wrapper(mirage-cc false)
add_wrapper(mirage-c++ true)
