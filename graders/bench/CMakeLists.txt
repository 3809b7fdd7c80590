# The programs behind `scripts/benchmark scaling`.

kata_watched_program(scaling EXCLUDE_FROM_ALL scaling.cc)
target_compile_options(scaling PRIVATE ${solution_options})
target_link_options(scaling PRIVATE ${wraps})

add_executable(throughput EXCLUDE_FROM_ALL throughput.cc)
target_include_directories(throughput PRIVATE "${PROJECT_SOURCE_DIR}/katas/include")
target_compile_options(throughput PRIVATE ${own_warnings} -O2)
target_link_libraries(throughput PRIVATE ${abseil})
