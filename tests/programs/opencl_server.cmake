include(programs/opencl/session.cmake)
