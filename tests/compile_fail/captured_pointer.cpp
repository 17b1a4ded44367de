// A closure that holds a host pointer cannot run on a GPU.
#include <vector>
#include <yoke/yoke.hpp>

void look_up(std::vector<int>& values, const int* table) {
  yoke::for_each(yoke::gpu, values, YOKE_FN((int& x) { x = table[x]; }));
}
