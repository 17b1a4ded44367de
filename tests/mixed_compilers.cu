#include "support/mixed_compilers.hpp"

#include <yoke/yoke.hpp>

#include "support/functions.hpp"

void yoke_test::scramble_through_nvcc(std::vector<int>& values) {
  yoke::transform(yoke::gpu, values, values, yoke::portable(scramble{}));
}
