# The LLVM plugin and the wrappers that load it.
set(MIRAGE_LLVM_CONFIG llvm-config-19 CACHE STRING "The llvm-config of the clang to wrap")
foreach(folder includedir bindir)
    execute_process(COMMAND ${MIRAGE_LLVM_CONFIG} --${folder} OUTPUT_VARIABLE llvm_${folder}
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()

file(GLOB plugin_sources CONFIGURE_DEPENDS src/plugin/*.cpp)
add_library(plugin MODULE ${plugin_sources})
target_include_directories(plugin SYSTEM PRIVATE ${llvm_includedir})
target_compile_options(plugin PRIVATE -fno-rtti -fno-exceptions -g1)
set_target_properties(plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${MIRAGE_LIB_DIR}
                      CXX_VISIBILITY_PRESET hidden)

function(add_wrapper name clang)
    add_executable(${name} src/cc/main.c)
    target_compile_definitions(${name} PRIVATE MIRAGE_CLANG="${llvm_bindir}/${clang}")
    target_link_libraries(${name} PRIVATE core)
    target_link_options(${name} PRIVATE -Wl,--as-needed)
endfunction()
add_wrapper(mirage-cc clang)
add_wrapper(mirage-c++ clang++)
