// Loops over users' functions that vectorise at -O2, for the widest instructions of the machine that runs
// them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>

#include "yoke/detail/config.hpp"

#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"  // A function that does not vectorise is no fault.
#endif

// Before a loop whose indices do not depend on each other. Told so, a compiler lets all lanes share the local
// arrays of a function that it has inlined, which gives wrong results. So clang is only asked to vectorise.
// g++ does not vectorise a loop that initialises an array, so it is told only if it initialises them all.
#ifdef __clang__
#define YOKE_DETAIL_VECTOR_LOOP _Pragma("clang loop vectorize(enable)")
#elif defined(YOKE_LOCALS_ZEROED)
#define YOKE_DETAIL_VECTOR_LOOP _Pragma("omp simd")
#else
#define YOKE_DETAIL_VECTOR_LOOP
#endif

namespace yoke::detail {

enum class vector_set : std::uint8_t { baseline, avx2, avx512 };

/// Set before the first call runs, from the CPU and YOKE_VECTOR.
extern std::atomic<vector_set> vectors_in_use;

inline bool has_avx512() { return vectors_in_use.load(std::memory_order_relaxed) == vector_set::avx512; }

/// Whether floating arithmetic under a condition is vectorised. It may trap, so g++ needs masks for that.
inline bool vectorises_under_conditions() {
#ifdef __clang__
  return true;
#else
  return has_avx512();
#endif
}

/// The most elements in a vector.
inline constexpr std::size_t widest_lanes = 64;

template <class Kernel>
__attribute__((flatten, noinline)) auto on_baseline(const Kernel& kernel) {
  return Kernel(kernel)();  // A copy cannot alias what the kernel stores.
}

#ifdef __x86_64__
template <class Kernel>
__attribute__((flatten, noinline, target("avx2,fma,bmi2"))) auto on_avx2(const Kernel& kernel) {
  return Kernel(kernel)();
}

template <class Kernel>
__attribute__((flatten, noinline, target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi2"))) auto on_avx512(
    const Kernel& kernel) {
  return Kernel(kernel)();
}
#endif

/// Runs `kernel()`, compiled with everything that it calls for the vector instructions in use.
template <class Kernel>
auto on_widest_vectors(const Kernel& kernel) {
#ifdef __x86_64__
  const vector_set set = vectors_in_use.load(std::memory_order_relaxed);
  if (set == vector_set::avx512) return detail::on_avx512(kernel);
  if (set == vector_set::avx2) return detail::on_avx2(kernel);
#endif
  return detail::on_baseline(kernel);
}

/// `total = step(total, i)` over [begin, end), for a `total` of integers.
template <class T, class Step>
inline YOKE_DETAIL_FLAT T vector_fold(std::size_t begin, std::size_t end, T total, const Step& step) {
#ifdef __clang__
  YOKE_DETAIL_VECTOR_LOOP
  for (std::size_t i = begin; i < end; ++i) total = step(total, i);
#else
  // An exception that leaves an `omp simd` loop ends the program, so it is caught inside. Where `step` cannot
  // throw, the handler is compiled away.
  std::exception_ptr thrown;
  bool failed = false;
  // Apart, since any object made in the loop's own text limits it to 16 lanes.
  const auto keep_exception = [&thrown]() YOKE_DETAIL_FLAT { thrown = std::current_exception(); };
  YOKE_DETAIL_VECTOR_LOOP
  for (std::size_t i = begin; i < end; ++i) {
    try {
      if (!failed) total = step(total, i);
    } catch (...) {
      keep_exception();
      failed = true;
    }
  }
  if (failed) std::rethrow_exception(thrown);
#endif
  return total;
}

/// `body(i)` over [begin, end), where no index depends on another.
template <class Body>
inline YOKE_DETAIL_FLAT void vector_loop(std::size_t begin, std::size_t end, const Body& body) {
  detail::vector_fold(begin, end, 0, [&](int unused, std::size_t i) YOKE_DETAIL_FLAT {
    body(i);
    return unused;
  });
}

#ifdef __clang__
/// `to[j] = value(j)` for numbers. Clang's own check of the addresses would leave a call in place scalar.
/// That is safe all the same, since each number is stored after all that it depends on has been read.
template <class T, class Value>
inline YOKE_DETAIL_FLAT void vector_store(T* __restrict to, std::size_t length, const Value& value) {
  YOKE_DETAIL_VECTOR_LOOP
  for (std::size_t j = 0; j < length; ++j) to[j] = value(j);
}
#endif

}  // namespace yoke::detail

#ifdef __clang__
#pragma clang diagnostic pop
#endif
