# Links ${target} with session.c.
if(NOT TARGET cke-opencl-session)
  add_library(cke-opencl-session STATIC ${CMAKE_CURRENT_LIST_DIR}/session.c)
  target_link_libraries(cke-opencl-session PUBLIC cke-spin-opencl PkgConfig::OPENCL)
endif()
target_link_libraries(${target} PRIVATE cke-opencl-session Threads::Threads)
