add_library(broken_device MODULE programs/opencl/broken-device.c)
target_link_libraries(broken_device PRIVATE PkgConfig::OPENCL ${CMAKE_DL_LIBS})
