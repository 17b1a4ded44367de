# The cases of NVIDIA's maths libraries, if all of them are installed. cuDNN comes apart from the toolkit.
find_library(YOKE_CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
set(libraries cudart cublas cublasLt cufft curand cusparse cusolver)
list(TRANSFORM libraries PREPEND CUDA::)
foreach(library ${libraries})
  if(NOT TARGET ${library} OR NOT YOKE_CUDNN_LIBRARY)
    return()
  endif()
endforeach()

add_executable(library_cases main.cpp)
set_target_properties(library_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)
target_link_libraries(library_cases
  PRIVATE ${libraries} ${YOKE_CUDNN_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
# An RPATH, as PyTorch's libraries have.
target_link_options(library_cases PRIVATE LINKER:--disable-new-dtags)

# One library under the names of three, in a folder of its own so that a server can do without it.
add_library(yoke_maths_double MODULE ../double/cublas.cpp ../double/cudnn.cpp)
set_target_properties(yoke_maths_double PROPERTIES LIBRARY_OUTPUT_DIRECTORY ../double/libraries)
target_link_libraries(yoke_maths_double PRIVATE yoke_cuda_double)
set(folder ${CMAKE_CURRENT_BINARY_DIR}/../double/libraries)
file(MAKE_DIRECTORY ${folder})
foreach(name libcublas.so.13 libcublasLt.so.13 libcudnn.so.9)
  file(CREATE_LINK libyoke_maths_double.so ${folder}/${name} SYMBOLIC)
endforeach()

foreach(target library_cases yoke_maths_double)
  target_compile_features(${target} PRIVATE cxx_std_20)
  # Programs still call what cuDNN deprecates.
  target_compile_options(${target} PRIVATE -O0 -Wno-deprecated-declarations)
  yoke_warnings(${target})
  add_dependencies(remote_cases ${target})
endforeach()

add_test(NAME remote.libraries COMMAND ${here}/libraries_test.sh ${programs})
set_tests_properties(remote.libraries PROPERTIES TIMEOUT 600)
