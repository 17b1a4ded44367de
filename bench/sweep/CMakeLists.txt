# The sweep. yoke-sweep has Yoke's side built by the host's compiler, and yoke-sweep-nvcc by nvcc.
add_library(yoke_sweep_peers SHARED)

function(yoke_sweep_program target)
  add_executable(${target} main.cpp)
  target_link_libraries(${target} PRIVATE yoke::yoke yoke_sweep_peers CLI11::CLI11 fmt::fmt-header-only
    OpenMP::OpenMP_CXX)
  yoke_warnings(${target})
endfunction()

# Compiles `source` once for each element, into `target`. The other arguments are what it links.
function(yoke_sweep_part target source)
  cmake_path(GET source STEM stem)
  foreach(element std::uint8_t float std::uint64_t bench::sweep::record)
    string(MAKE_C_IDENTIFIER ${target}_${stem}_${element} part)
    add_library(${part} OBJECT ${source})
    target_compile_definitions(${part} PRIVATE BENCH_ELEMENT=${element})
    target_link_libraries(${part} PUBLIC ${ARGN})
    set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    yoke_warnings(${part})
    target_link_libraries(${target} PRIVATE ${part})
  endforeach()
endfunction()

yoke_sweep_part(yoke_sweep_peers cpu_peers.cpp yoke_bench_peer_flags)
yoke_sweep_program(yoke-sweep)
yoke_sweep_part(yoke-sweep yoke_steps.cpp yoke::yoke)

if(YOKE_CUDA)
  yoke_sweep_program(yoke-sweep-nvcc)
  target_compile_definitions(yoke-sweep-nvcc PRIVATE BENCH_SWEEP_CUDA)
  file(CONFIGURE OUTPUT yoke_steps.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/yoke_steps.cpp\"\n")
  yoke_sweep_part(yoke-sweep-nvcc ${CMAKE_CURRENT_BINARY_DIR}/yoke_steps.cu yoke::yoke)
  yoke_sweep_part(yoke-sweep-nvcc cuda_peer.cu yoke::yoke)
endif()
