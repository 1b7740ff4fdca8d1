target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/collector/cuda/signature.c)
target_link_libraries(${target} PRIVATE supc++ Threads::Threads)
