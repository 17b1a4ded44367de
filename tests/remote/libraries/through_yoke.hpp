// The cases of libraries_test.sh: what the double can run, which calls wait, and what cannot work.
#pragma once

#include <dlfcn.h>

#include "cublas_lt.hpp"
#include "cudnn_backend.hpp"
#include "cufft.hpp"

CASE(libraries_on_the_double, scripted) {
  run_parts(number, {PART(blas::scalars_of_each_width), PART(blas::untyped_scalars), PART(blas::dot_products),
                     PART(blas::transfers), PART(blas::streams_and_modes), PART(blas::refusals),
                     PART(blas::graphs), PART(blas::pinned_and_managed), PART(blas::scalars_in_shared_memory),
                     PART(blas::threads), PART(lt::scalars_of_each_width), PART(lt::bias_epilogue),
                     PART(lt::with_a_cublas_handle), PART(lt::refusals), PART(lt::graphs),
                     PART(lt::managed_operands), PART(backend::tensors_by_value)});
}

/// As a framework does it: the stream, descriptors and heuristics anew each time, with other addresses and
/// scalars.
CASE(repeat_products, scripted) {
  const blas::handle whole;
  const lt::handle light;
  const dnn::handle network;
  cudaStream_t stream = new_stream();
  backend::builder b;
  const backend::descriptor plan = backend::scaled_product_plan(b, network);
  const operand space = workspace(mebibyte);
  const multiplication floats[] = {multiplication(CUDA_R_32F), multiplication(CUDA_R_32F)},
                       halves(CUDA_R_16F);
  for (int turn = 0; turn < number; ++turn) {
    const multiplication& p = floats[turn % 2];
    auto factor = static_cast<float>(turn + 2);
    CALL(cublasSetStream(whole, stream));
    CALL(cublasSetWorkspace(whole, space, mebibyte));
    CALL(blas::sgemm(whole, factor, p, 1));
    const lt::problem call(p);
    const auto algo = call.best(light, mebibyte);
    CALL(call.run(light, &factor, &lt::one, &algo, space, stream));
    CALL(backend::execute(network, plan, space, {halves.b, halves.a, &factor, halves.c}));
  }
}

CASE(repeat_host_results, scripted) {
  const blas::handle h;
  const operand x(CUDA_R_32F, {3, 4});
  for (int turn = 0; turn < number; ++turn) {
    float result = 0;
    CALL(cublasSdot(h, 2, x, 1, x, 1, &result));
    EXPECT(result == 25);
  }
}

/// The double fails a product whose alpha is not a number, which Yoke cannot foresee.
CASE(repeat_that_fails, scripted) {
  const blas::handle h;
  const multiplication p(CUDA_R_32F);
  CALL(blas::sgemm(h, 1, p, 1));
  CALL(blas::sgemm(h, NAN, p, 1));
  EXPECT(cudaDeviceSynchronize() != cudaSuccess);
  EXPECT(blas::sgemm(h, 1, p, 1) != CUBLAS_STATUS_SUCCESS);
  EXPECT(cudaMemset(p.c, 0, p.c.size) != cudaSuccess);
  cudnnHandle_t other = nullptr;
  EXPECT(cudnnCreate(&other) != CUDNN_STATUS_SUCCESS);
  std::puts(check::failed ? "some calls went on" : "every later call failed");
  std::_Exit(0);
}

CASE(server_lacks_cufft, scripted) {
  cufftHandle plan = 0;
  for (int turn = 0; turn < 2; ++turn) EXPECT_EQ(cufftPlan1d(&plan, 16, CUFFT_C2C, 1), CUFFT_SETUP_FAILED);
  blas::dot_products();
}

CASE(unsupported_library_function, remote) {
  const blas::handle h;
  for (int turn = 0; turn < 2; ++turn)
    EXPECT_EQ(cublasSetLoggerCallback(nullptr), CUBLAS_STATUS_NOT_SUPPORTED);
  blas::dot_products();
}

/// Loads NCCL, calls it `number` times, and goes on with CUDA.
CASE(with_nccl, scripted) {
  void* const nccl = dlopen("libnccl.so.2", RTLD_NOW | RTLD_GLOBAL);
  if (nccl == nullptr) std::_Exit(77);
  auto* const allocate = reinterpret_cast<int (*)(void**, std::size_t)>(dlsym(nccl, "ncclMemAlloc"));
  void* block = nullptr;
  for (int turn = 0; turn < number; ++turn) EXPECT(allocate(&block, mebibyte) != 0);
  blas::dot_products();
}
