include(programs/opencl/session.cmake)

add_library(opencl-mock-loader SHARED programs/opencl/mock-loader.c)
target_link_libraries(opencl-mock-loader PRIVATE ${CMAKE_DL_LIBS})
add_library(opencl-clock-layer MODULE programs/opencl/clock-layer.c)

# The same program once more, opening its loader at run time.
add_executable(programs-opencl_dlopen programs/opencl_queues.c programs/opencl/session.c
  programs/opencl/opened-loader.c)
set_target_properties(programs-opencl_dlopen PROPERTIES OUTPUT_NAME opencl_dlopen
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/programs)
target_link_libraries(programs-opencl_dlopen PRIVATE cke-spin-opencl ${CMAKE_DL_LIBS})
add_dependencies(${target} programs-opencl_dlopen opencl-mock-loader opencl-clock-layer)
