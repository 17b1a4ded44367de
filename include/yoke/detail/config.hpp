// What differs between nvcc and the host compilers.
#pragma once

#ifdef __CUDACC__
/// Marks a function that a YOKE_FN body or a portable functor may call.
#define YOKE_HOST_DEVICE __host__ __device__
// Before a template that is instantiated with host-only types for the CPU and device-only ones for the GPU.
// It turns off nvcc's check, so users' code reaches the GPU only through `__device__` wrappers, where the
// check is on.
#define YOKE_DETAIL_EITHER_SIDE _Pragma("nv_exec_check_disable")
// The inline namespace of whatever differs by compiler, so that objects from both link into one program.
#define YOKE_DETAIL_COMPILER with_nvcc
#else
#define YOKE_HOST_DEVICE
#define YOKE_DETAIL_EITHER_SIDE
#define YOKE_DETAIL_COMPILER without_nvcc
#endif

// For each step between a vector loop and the user's function, where a call would stop vectorisation. Clang's
// flatten reaches only one level, so each step needs its own.
#if defined(__clang__) && !defined(__CUDACC__)
#define YOKE_DETAIL_FLAT __attribute__((always_inline, flatten))
#else
#define YOKE_DETAIL_FLAT __attribute__((always_inline))
#endif
#define YOKE_DETAIL_INLINE YOKE_HOST_DEVICE inline YOKE_DETAIL_FLAT

// For a large local, which the flag in cmake/usage.cmake would otherwise clear.
#if __has_attribute(uninitialized)
#define YOKE_DETAIL_UNSET __attribute__((uninitialized))
#else
#define YOKE_DETAIL_UNSET
#endif

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's own name

namespace yoke {
/// The same type as cudaStream_t.
using stream_handle = CUstream_st*;
}  // namespace yoke
