if(NOT CKE_HAVE_SANITIZER)
  set(skip "built without the Sanitizer API")
  return()
endif()
# The program stands in for both libraries that the collector loads.
set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON)
target_link_options(${target} PRIVATE LINKER:-soname,libcuda.so.1)
target_include_directories(${target} SYSTEM PRIVATE
  ${CUDAToolkit_INCLUDE_DIRS} ${CKE_SANITIZER_INCLUDE_DIR})
target_sources(${target} PRIVATE programs/fake_sanitizer/library.c programs/fake_cuda/driver.c)
