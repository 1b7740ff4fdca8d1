target_link_libraries(${target} PRIVATE cke-spin-cuda)

# The baseline that bench/cuda.py runs this program under.
if(TARGET CUDA::cupti)
  add_library(cuda-floor MODULE bench/cuda_floor/floor.c)
  target_link_libraries(cuda-floor PRIVATE CUDA::cupti)
  set_target_properties(cuda-floor PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bench)
endif()
