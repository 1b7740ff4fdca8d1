# samples/API/CAUSE.c or .cu becomes samples/API-CAUSE in the build folder.
function(cke_add_samples api extension)
  file(GLOB sources CONFIGURE_DEPENDS ${api}/*.${extension})
  list(FILTER sources EXCLUDE REGEX "/sample\\.${extension}$")
  foreach(source ${sources})
    get_filename_component(cause ${source} NAME_WE)
    add_executable(${api}-${cause} ${source})
    target_link_libraries(${api}-${cause} PRIVATE cke-sample-${api})
    set_target_properties(${api}-${cause} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
    if(api STREQUAL cuda)
      cke_gpu_program(${api}-${cause} ${source})
    endif()
  endforeach()
endfunction()

add_subdirectory(matrix-chain)

add_library(cke-sample STATIC host.c options.c)

add_library(cke-sample-opencl STATIC opencl/sample.c)
target_link_libraries(cke-sample-opencl PUBLIC cke-sample cke-spin-opencl PkgConfig::OPENCL Threads::Threads)
cke_add_samples(opencl c)

if(CKE_HAVE_CUDA)
  # The samples hold no device code of their own, so one architecture is enough to compile them.
  list(GET CMAKE_CUDA_ARCHITECTURES 0 CMAKE_CUDA_ARCHITECTURES)
  add_library(cke-sample-cuda STATIC EXCLUDE_FROM_ALL cuda/sample.cu)
  target_link_libraries(cke-sample-cuda PUBLIC cke-sample cke-spin-cuda cke-work-cuda Threads::Threads)
  cke_add_samples(cuda cu)
  cke_gpu_program(cuda-matrix-chain)
endif()
