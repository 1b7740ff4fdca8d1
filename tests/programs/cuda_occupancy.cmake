target_link_libraries(${target} PRIVATE cke-sample-cuda)
