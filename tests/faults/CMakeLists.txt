# The simulator stands in for these from outside, so the product has no switch for faults.
file(GLOB fault_sources CONFIGURE_DEPENDS *.c)
add_executable(test_faults ${fault_sources})
target_link_libraries(test_faults PRIVATE tephra_test_support)
target_link_options(test_faults PRIVATE
                    LINKER:--wrap=journal_commit,--wrap=journal_prune,--wrap=log_write)
set_target_properties(test_faults PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME faults COMMAND test_faults)
