set_target_properties(${target} PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
