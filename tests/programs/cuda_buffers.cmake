target_link_libraries(${target} PRIVATE cke-spin-cuda)
