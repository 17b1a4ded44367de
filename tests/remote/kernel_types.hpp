// What the test kernels share with the host code that checks them.
#pragma once

#ifdef __CUDACC__
#define EITHER_SIDE __host__ __device__
#else
#define EITHER_SIDE
#endif

struct list_node {
  list_node* next;
  unsigned value;
};

struct alignas(16) wide_argument {
  float low;
  double high;
};

struct large_argument {
  unsigned words[900];
};

/// One step of a hash that depends on the order of its links.
EITHER_SIDE constexpr unsigned chained(unsigned state, unsigned link) {
  return (state ^ (state >> 15)) * 2654435761U + link + 1;
}
