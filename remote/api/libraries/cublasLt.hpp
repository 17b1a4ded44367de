// Every function that cublasLt.txt may name.
//
// A descriptor may be on the program's stack, be copied and never be destroyed. So the client keeps its
// attributes in the descriptor's own bytes, and the worker makes a real one for each call.
#pragma once

#include <cublasLt.h>

#include <cstddef>
#include <cstdint>

namespace yoke::remote {

enum class lt_kind : std::uint32_t { product, layout, transform, preference };

/// A descriptor that the program left out is all zeros.
struct lt_product {
  cublasLtMatmulDescOpaque_t operation;  ///< With its addresses taken out into `pointers`.
  cublasLtMatrixLayoutOpaque_t layouts[4];
};

struct lt_transform {
  cublasLtMatrixTransformDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t layouts[3];
};

namespace operation {

void lt_read(lt_kind kind, const std::uint64_t* descriptor, std::uint32_t words, int attribute,
             std::byte* value, std::size_t size, std::size_t* written);
void lt_suggest(cublasLtHandle_t handle, lt_product product, const std::uint64_t* pointers,
                std::uint32_t count, cublasLtMatmulPreferenceOpaque_t preference,
                cublasLtMatmulHeuristicResult_t* found, int wanted, int* got);
void lt_check(cublasLtHandle_t handle, lt_product product, const std::uint64_t* pointers, std::uint32_t count,
              const cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulHeuristicResult_t* found);
void lt_multiply(cublasLtHandle_t handle, lt_product product, const std::uint64_t* pointers,
                 std::uint32_t count, cudaDataType scale, int alpha_mode, const void* alpha, int beta_mode,
                 const void* beta, const void* a, const void* b, const void* c, void* d,
                 const cublasLtMatmulAlgo_t* algorithm, std::uint32_t algorithms, void* workspace,
                 std::size_t size, cudaStream_t stream);
void lt_convert(cublasLtHandle_t handle, lt_transform transform, cudaDataType scale, int mode,
                const void* alpha, const void* beta, const void* a, const void* b, void* c,
                cudaStream_t stream);

}  // namespace operation
}  // namespace yoke::remote
