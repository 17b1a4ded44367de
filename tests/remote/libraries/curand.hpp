#pragma once

#include <curand.h>

#include "support.hpp"

namespace rng {

constexpr int n = 4096;

struct generator : owned<curandGenerator_t> {
  generator(curandRngType_t type, memory where)
      : owned(where == memory::pageable ? curandCreateGeneratorHost : curandCreateGenerator,
              curandDestroyGenerator, type) {
    if (type < CURAND_RNG_QUASI_DEFAULT) CALL(curandSetPseudoRandomGeneratorSeed(*this, 0x123456789abcULL));
  }
};

inline void expect_mean(const char* label, const operand& sample, double mean) {
  value sum = 0;
  for (const value& each : sample.read()) sum += each;
  expect_near(label, {sum / double{n}}, {mean}, 0.06);
  print_hash(label, sample);
}

inline void distributions(memory where) {
  const generator g(CURAND_RNG_PSEUDO_PHILOX4_32_10, where);
  const operand floats(CUDA_R_32F, values(n), where), doubles(CUDA_R_64F, values(n), where);
  const operand counts(CUDA_R_32I, values(n), where);
  for (int turn = 0; turn < 2; ++turn) {
    CALL(curandGenerateUniform(g, floats, n));
    expect_mean("uniform", floats, 0.5);
    CALL(curandGenerateNormal(g, floats, n, 3.0F + static_cast<float>(turn), 1));
    expect_mean("normal", floats, 3 + turn);
  }
  CALL(curandGenerateUniformDouble(g, doubles, n));
  expect_mean("uniform", doubles, 0.5);
  CALL(curandGenerateLogNormalDouble(g, doubles, n, 1, 0.5));
  expect_mean("log-normal", doubles, std::exp(1.125));
  CALL(curandGeneratePoisson(g, counts, n, 7));
  expect_mean("Poisson", counts, 7);
  expect_refused("64 bits", curandGenerateLongLong(g, doubles, n));
}

/// Sobol's first dimension is the Gray code, reversed.
inline void quasirandom(memory where) {
  const generator g(CURAND_RNG_QUASI_SOBOL64, where);
  const operand points(CUDA_R_64I, values(8), where);
  CALL(curandSetQuasiRandomGeneratorDimensions(g, 2));
  expect_refused("a seed", curandSetPseudoRandomGeneratorSeed(g, 1));
  CALL(curandGenerateLongLong(g, points, 8));
  expect_result("Sobol", points, {0, -0x1p63, -0x1p62, 0x1p62});
}

inline void host_generators() {
  distributions(memory::pageable);
  quasirandom(memory::pageable);
}

inline void direction_vectors() {
  curandDirectionVectors32_t* narrow = nullptr;
  curandDirectionVectors64_t* wide = nullptr;
  unsigned* constants = nullptr;
  unsigned long long* wide_constants = nullptr;
  CALL(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
  CALL(curandGetDirectionVectors64(&wide, CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6));
  CALL(curandGetScrambleConstants32(&constants));
  CALL(curandGetScrambleConstants64(&wide_constants));
  for (int bit = 0; bit < 32; ++bit) EXPECT_EQ(narrow[0][bit], 0x80000000U >> bit);
  constexpr int last = 19'999;
  std::printf("  %08x %08x %08x %016llx\n", hash_of(narrow[last], sizeof *narrow),
              hash_of(wide[last], sizeof *wide), constants[last], wide_constants[last]);
  expect_refused("the wrong width",
                 curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
}

inline void device_generators() {
  for (const memory where : {memory::device, memory::managed, memory::pinned}) distributions(where);
  quasirandom(memory::device);
}

inline void same_bits_as_on_the_host() {
  for (const auto type :
       {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
    const generator on_device(type, memory::device), on_host(type, memory::pageable);
    const operand there(CUDA_R_32I, values(n)), here(CUDA_R_32I, values(n), memory::pageable);
    CALL(curandSetStream(on_device, new_stream()));
    for (const generator* g : {&on_device, &on_host}) {
      CALL(curandSetGeneratorOffset(*g, 4096));
      CALL(curandSetGeneratorOrdering(*g, CURAND_ORDERING_PSEUDO_LEGACY));
    }
    CALL(curandGenerateSeeds(on_device));
    CALL(curandGenerate(on_device, there, n));
    CALL(curandGenerate(on_host, here, n));
    EXPECT(there.bits() == here.bits());
    print_hash("bits", there);
  }
}

inline void graphs() {
  cudaStream_t stream = new_stream();
  const generator g(CURAND_RNG_PSEUDO_PHILOX4_32_10, memory::device);
  const operand floats(CUDA_R_32F, values(n));
  CALL(curandSetStream(g, stream));
  CALL(curandGenerateUniform(g, floats, n));
  floats.write(values(n));
  replay(stream, 2, [&] { CALL(curandGenerateUniform(g, floats, n)); });
  expect_mean("replayed", floats, 0.5);
}

CASE(curand, on_gpu) {
  run_parts(number, {PART(device_generators), PART(same_bits_as_on_the_host), PART(graphs)});
}

}  // namespace rng
