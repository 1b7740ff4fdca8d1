target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/collector/opencl/map.c)
