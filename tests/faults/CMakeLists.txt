# The simulator stands in for these from outside, so the product has no switch for faults.
set(stand_ins
    # processes.c: disks, threads and the log
    journal_commit journal_prune log_write inbox_wait uv_async_send uv_stop
    # timers.c: time and chance
    alarm_create alarm_destroy alarm_set alarm_set_within alarm_cancel alarm_is_set
    background_start background_abandon clock_wall_ms clock_steady_ms clock_steady_us
    arc4random_uniform arc4random_buf
    # network.c: libcurl and the wire
    http_client_create http_client_destroy http_client_reset http_client_guard http_client_pace
    http_send http_cancel http_reply_header)
list(TRANSFORM stand_ins PREPEND LINKER:--wrap=)

file(GLOB fault_sources CONFIGURE_DEPENDS *.c)
add_executable(test_faults ${fault_sources})
target_link_libraries(test_faults PRIVATE tephra_test_support)
target_link_options(test_faults PRIVATE ${stand_ins})
set_target_properties(test_faults PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME faults COMMAND test_faults)
