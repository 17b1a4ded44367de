// Arithmetic that gives the same bits on every device, and vectorises.
//
// It uses only operations that IEEE 754 rounds exactly. The files that include it are compiled without
// contraction, so a multiply and an add are fused just where `fmaf` says so.
#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): device code has the C names

#include <cstdint>
#include <cstring>
#include <yoke/function.hpp>

#define SCATTER_INLINE YOKE_HOST_DEVICE inline __attribute__((always_inline))

namespace scatter {

template <class T>
struct triple {
  T x{}, y{}, z{};

  SCATTER_INLINE triple operator+(const triple& b) const { return {x + b.x, y + b.y, z + b.z}; }
};
using vec3 = triple<float>;

// Each device has one instruction for its own form. They differ only for NaN.
#ifdef __CUDA_ARCH__
SCATTER_INLINE float larger(float a, float b) { return fmaxf(a, b); }
SCATTER_INLINE float smaller(float a, float b) { return fminf(a, b); }
#else
SCATTER_INLINE float larger(float a, float b) { return a > b ? a : b; }
SCATTER_INLINE float smaller(float a, float b) { return a < b ? a : b; }
#endif

SCATTER_INLINE float dot(const vec3& a, const vec3& b) { return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z)); }
SCATTER_INLINE vec3 scaled(const vec3& a, float by) { return {a.x * by, a.y * by, a.z * by}; }

/// `from + distance * along`
SCATTER_INLINE vec3 moved(const vec3& from, const vec3& along, float distance) {
  return {fmaf(distance, along.x, from.x), fmaf(distance, along.y, from.y), fmaf(distance, along.z, from.z)};
}

/// `first + x * (second + x * ...)`
template <class... Rest>
SCATTER_INLINE float polynomial([[maybe_unused]] float x, float first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return fmaf(polynomial(x, rest...), x, first);
  }
}

template <class To, class From>
SCATTER_INLINE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

/// Random bits as a number in [0, 1).
SCATTER_INLINE float uniform(std::uint32_t bits) {
  return static_cast<float>(static_cast<std::int32_t>(bits >> 8)) * 0x1p-24F;
}

/// Random bits as an exponential variate of mean 1, which is never 0. The series is that of Cephes' logf.
SCATTER_INLINE float exponential(std::uint32_t bits) {
  constexpr std::int32_t root_half = 0x3F3504F3;
  const auto whole = same_bits<std::int32_t>(static_cast<float>(static_cast<std::int32_t>(bits >> 1 | 1)));
  const std::int32_t exponent = (whole - root_half) >> 23;
  const float f = same_bits<float>(whole - (exponent << 23)) - 1;
  const float series = polynomial(f, 1.0F, -0.5F, 0.33333331F, -0.24999994F, 0.20000714F, -0.16668058F,
                                  0.14249323F, -0.12420141F, 0.11676999F, -0.11514610F, 0.07037684F);
  return fmaf(-f, series, fmaf(static_cast<float>(31 - exponent), 0.69314718F, 1e-8F));
}

/// exp(-depth), or 1 less that: whichever is the smaller, roughly, so that it keeps its precision.
struct attenuation {
  float share;
  std::int32_t is_lost;  ///< Or else it is kept. A whole word, or g++ does not vectorise its use.
};

SCATTER_INLINE attenuation attenuated(float depth) {
  const float x = smaller(depth, 80.0F);
  constexpr float rounder = 0x1.8p23F + 127;  // Adding it leaves a float's exponent in the last bits.
  const float rounded = fmaf(x, -1.44269504F, rounder);
  const float r = fmaf(rounder - rounded, 0.69314718F, -x);
  const float rest = r * polynomial(r, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720);
  const auto power = same_bits<float>(same_bits<std::uint32_t>(rounded) << 23);
  const float kept = fmaf(power, rest, power);
  return {rounded == rounder ? -rest : kept, rounded == rounder ? 1 : 0};
}

/// Random bits as a point on the unit circle in x and y.
SCATTER_INLINE vec3 on_circle(std::uint32_t bits) {
  const float t = static_cast<float>(static_cast<std::int32_t>(bits)) * (1.57079633F * 0x1p-31F);
  const float square = t * t;
  const float sine =
      t * polynomial(square, 1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880, -1.0F / 39916800.0F);
  const float cosine =
      polynomial(square, 1.0F, -1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
  return {same_bits<float>(same_bits<std::uint32_t>(cosine) ^ bits << 31), sine, 0};
}

/// The angle of a cosine as a share of a half turn (Abramowitz and Stegun, 4.4.46).
SCATTER_INLINE float half_turns(float cosine) {
  const float c = smaller(fabsf(cosine), 1.0F);
  const float acute = sqrtf(1 - c) * 0.31830989F *
                      polynomial(c, 1.5707963F, -0.2145988F, 0.08897899F, -0.0501743F, 0.03089188F,
                                 -0.01708813F, 0.00667009F, -0.00126249F);
  return cosine < 0 ? 1 - acute : acute;
}

/// A random unit vector at right angles to the unit vector `axis`, in the basis of Duff and others (2017).
SCATTER_INLINE vec3 across(const vec3& axis, std::uint32_t bits) {
  const vec3 flat = on_circle(bits);
  const float sign = axis.z < 0 ? -1.0F : 1.0F;
  const float along = fmaf(flat.x, axis.x, flat.y * axis.y);
  const float lean = -along * (1 / (1 + fabsf(axis.z)));
  return {fmaf(lean, axis.x, flat.x), fmaf(lean, axis.y, flat.y), -sign * along};
}

/// `heading` turned to a random side by an angle whose 1 - cosine is `turn`. That form keeps the tiny angles
/// of diffraction, whose cosine rounds to 1.
SCATTER_INLINE vec3 turned(const vec3& heading, float turn, std::uint32_t bits) {
  const float sine = sqrtf(larger(turn * (2 - turn), 0.0F));
  const vec3 next = moved(scaled(heading, 1 - turn), across(heading, bits), sine);
  return scaled(next, fmaf(-0.5F, dot(next, next), 1.5F));  // Or rounding would build up in the length.
}

/// Random bits as 1 - cosine of a Henyey-Greenstein angle, in a form that holds as `g` goes to 0.
SCATTER_INLINE float henyey_greenstein(float g, std::uint32_t bits) {
  const float u = uniform(bits);
  const float t = 2 * u * (1 - g) / fmaf(2 * g, 1 - u, 1 - g);
  return t * fmaf(0.5F * g, t, 1 - g);
}

}  // namespace scatter
