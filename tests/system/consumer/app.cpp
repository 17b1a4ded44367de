// Prints "1 4 9 sum to 14", by way of both the headers and the compiled library.
#include <iostream>
#include <vector>
#include <yoke/yoke.hpp>

int main() {
  std::vector<int> numbers{3, 1, 2};
  yoke::transform(numbers, numbers, YOKE_FN((int x) { return x * x; }));
  yoke::sort(numbers);
  for (const int x : numbers) std::cout << x << ' ';
  std::cout << "sum to " << yoke::reduce(numbers) << '\n';
}
