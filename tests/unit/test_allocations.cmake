target_link_libraries(${target} PRIVATE cke-ring)
