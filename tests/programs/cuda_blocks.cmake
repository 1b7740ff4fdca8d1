set_target_properties(${target} PROPERTIES CUDA_STANDARD 17)
