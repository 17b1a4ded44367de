set(examples frequent kmeans conjugate_gradients molecular_dynamics flow)
foreach(name IN LISTS examples)
  yoke_program(yoke_${name} ${name}.cpp)
  yoke_install_program(yoke_${name})
endforeach()
target_link_libraries(yoke_flow PRIVATE yoke::mpi)
# These change no value, and let a loop with choices and square roots in it vectorise.
target_compile_options(yoke_flow PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-trapping-math;-fno-math-errno>"
  $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-trapping-math,-fno-math-errno>)

if(YOKE_CUDA AND TARGET CUDA::cufft)
  yoke_program(yoke_fft_filter fft_filter.cu)
  target_link_libraries(yoke_fft_filter PRIVATE CUDA::cufft)
  yoke_install_program(yoke_fft_filter)
endif()
