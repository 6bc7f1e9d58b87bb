# What is linked into targets. Programs get the whole of runtime.a; harnesses also get harness.a,
# which holds their main().
file(GLOB runtime_sources CONFIGURE_DEPENDS src/runtime/*.c)
list(FILTER runtime_sources EXCLUDE REGEX "/harness\\.c$")
add_library(runtime STATIC ${runtime_sources})
add_library(harness STATIC src/runtime/harness.c)
set_target_properties(runtime harness PROPERTIES PREFIX "" POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY ${MIRAGE_LIB_DIR})

# Drivers of the executor: one measures it, and the tests look at its results through the others.
add_executable(replay tools/replay.c)
add_executable(execute tests/drivers/execute.c)
add_executable(taint_dump tests/drivers/taint_dump.c)
foreach(driver replay execute taint_dump)
    target_link_libraries(${driver} PRIVATE core)
    set_target_properties(${driver} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tools)
endforeach()
