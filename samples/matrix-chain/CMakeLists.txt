set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)

add_library(cke-matrix-chain OBJECT main.c reference.c)
# The processor's time is only a fair yardstick with its loops vectorised.
target_compile_options(cke-matrix-chain PRIVATE -O3)

add_executable(opencl-matrix-chain opencl.c)
cke_embed(opencl-matrix-chain cke_chain_cl ${PROJECT_SOURCE_DIR}/kernels/chain.cl)
target_link_libraries(opencl-matrix-chain PRIVATE cke-matrix-chain cke-sample-opencl m)

if(CKE_HAVE_CUDA)
  add_executable(cuda-matrix-chain cuda.cu ${PROJECT_SOURCE_DIR}/kernels/chain.cu)
  target_link_libraries(cuda-matrix-chain PRIVATE cke-matrix-chain m)
endif()
