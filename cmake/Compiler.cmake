# The LLVM plugin and the wrappers that load it.
if(NOT MIRAGE_LLVM_CONFIG)
    find_program(MIRAGE_LLVM_CONFIG NAMES llvm-config-19 llvm-config-22 llvm-config REQUIRED
                 DOC "The llvm-config of the clang to wrap")
endif()
foreach(question includedir bindir version)
    execute_process(COMMAND ${MIRAGE_LLVM_CONFIG} --${question} OUTPUT_VARIABLE llvm_${question}
                    OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failure)
    if(failure)
        message(FATAL_ERROR "Cannot run ${MIRAGE_LLVM_CONFIG}: install LLVM's development files, "
                            "or name another one with 'make LLVM=VERSION' or LLVM_CONFIG=PATH")
    endif()
endforeach()
string(REGEX MATCH "^[0-9]+" llvm_major ${llvm_version})
if(llvm_major LESS 19)
    message(FATAL_ERROR "${MIRAGE_LLVM_CONFIG} is of LLVM ${llvm_version}: Mirage needs 19 or 22")
endif()

file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS src/plugin/*.cpp)
list(FILTER plugin_sources EXCLUDE REGEX "/loader\\.cpp$")
add_library(passes MODULE ${plugin_sources})
# LLVM's headers are most of each file, so compiling all as one takes a fraction of the time. Names
# that are private to a file must therefore differ from those of the other files.
set_target_properties(passes PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_library(plugin MODULE src/plugin/loader.cpp)
add_dependencies(plugin passes)
foreach(module passes plugin)
    target_include_directories(${module} SYSTEM PRIVATE ${llvm_includedir})
    target_compile_options(${module} PRIVATE -fno-rtti -fno-exceptions -g1)
    set_target_properties(${module} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${MIRAGE_LIB_DIR}
                          CXX_VISIBILITY_PRESET hidden)
endforeach()

# What programs export for their libraries. Gold takes a pattern only from such a file, and warns if
# it matches one of the plugin's hidden names.
file(CONFIGURE OUTPUT ${MIRAGE_LIB_DIR}/exports.list CONTENT
     "{ __mirage_register; __mirage_checked_*; __mirage_peek_*; __mirage_phantom_*; __mirage_taint_*; __mirage_*_call; };\n")

function(add_wrapper name driver)
    add_executable(${name} src/cc/main.c)
    target_compile_definitions(${name} PRIVATE MIRAGE_DRIVER="${driver}"
                               MIRAGE_LLVM_BIN="${llvm_bindir}" MIRAGE_LLVM_VERSION="${llvm_major}")
    target_link_libraries(${name} PRIVATE core)
    target_link_options(${name} PRIVATE -Wl,--as-needed)
endfunction()
add_wrapper(mirage-cc clang)
add_wrapper(mirage-c++ clang++)
