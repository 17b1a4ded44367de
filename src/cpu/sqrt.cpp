// The square root behind yoke::sqrt under g++, with the vector forms that the x86-64 vector ABI names.
#if defined(__x86_64__)
#include <immintrin.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, portability-simd-intrinsics)
extern "C" {
float yoke_sqrtf(float x) { return _mm_cvtss_f32(_mm_sqrt_ss(_mm_set_ss(x))); }
double yoke_sqrt(double x) { return _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(x))); }
__m128 _ZGVbN4v_yoke_sqrtf(__m128 x) { return _mm_sqrt_ps(x); }
__m128d _ZGVbN2v_yoke_sqrt(__m128d x) { return _mm_sqrt_pd(x); }
__attribute__((target("avx"))) __m256 _ZGVcN8v_yoke_sqrtf(__m256 x) { return _mm256_sqrt_ps(x); }
__attribute__((target("avx"))) __m256d _ZGVcN4v_yoke_sqrt(__m256d x) { return _mm256_sqrt_pd(x); }
__attribute__((target("avx2"))) __m256 _ZGVdN8v_yoke_sqrtf(__m256 x) { return _mm256_sqrt_ps(x); }
__attribute__((target("avx2"))) __m256d _ZGVdN4v_yoke_sqrt(__m256d x) { return _mm256_sqrt_pd(x); }
__attribute__((target("avx512f"))) __m512 _ZGVeN16v_yoke_sqrtf(__m512 x) {
  return _mm512_maskz_sqrt_ps(0xFFFF, x);
}
__attribute__((target("avx512f"))) __m512d _ZGVeN8v_yoke_sqrt(__m512d x) {
  return _mm512_maskz_sqrt_pd(0xFF, x);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, portability-simd-intrinsics)
#endif
