// A plain lambda cannot run on a GPU.
#include <vector>
#include <yoke/yoke.hpp>

void increment(std::vector<int>& values) {
  yoke::for_each(yoke::gpu, values, [](int& x) { ++x; });
}
