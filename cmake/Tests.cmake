# One cmocka program for each tests/unit/FOLDER/NAME_test.c.
enable_testing()
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    message(WARNING "Without cmocka the tests are not built")
    return()
endif()

add_custom_target(unit-tests)
file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS tests/unit/*_test.c)
foreach(source ${unit_tests})
    string(REGEX REPLACE ".*/tests/unit/(.*)\\.c$" "\\1" name ${source})
    string(REPLACE / _ name ${name})
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_include_directories(${name} PRIVATE tests/unit)
    target_link_libraries(${name} PRIVATE core PkgConfig::CMOCKA)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/unit)
    add_dependencies(unit-tests ${name})
    add_test(NAME ${name} COMMAND ${name})
    # cmocka counts a skipped test as passed.
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 FAIL_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endforeach()

if(NOT MIRAGE_SANITIZE)
    foreach(driver outcomes seal)
        add_executable(${driver} tests/drivers/${driver}.c)
        target_link_libraries(${driver} PRIVATE core)
        set_target_properties(${driver} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tools)
    endforeach()
endif()

# The fuzzer under ThreadSanitizer, for tests/e2e/campaign/test_threads.py. It uses this build's
# helpers.
if(NOT MIRAGE_SANITIZE)
    add_executable(mirage-tsan EXCLUDE_FROM_ALL src/cli/main.c ${core_sources})
    target_compile_options(mirage-tsan PRIVATE -fsanitize=thread -O1 -g1)
    target_link_options(mirage-tsan PRIVATE -fsanitize=thread)
    target_link_libraries(mirage-tsan PRIVATE $<TARGET_PROPERTY:core,LINK_LIBRARIES>)
    set_target_properties(mirage-tsan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tools
                                                 EXPORT_COMPILE_COMMANDS OFF)
endif()
