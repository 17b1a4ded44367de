# Splitting against each device alone. Its functions reach a GPU only through nvcc.
if(YOKE_CUDA)
  yoke_program(yoke-bench-split main.cpp)
endif()
