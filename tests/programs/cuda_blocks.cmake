set_target_properties(${target} PROPERTIES CUDA_STANDARD 17)
target_link_libraries(${target} PRIVATE cke-spin-cuda)
