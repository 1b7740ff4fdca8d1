include(fuzz/fuzz_opencl_source.cmake)
