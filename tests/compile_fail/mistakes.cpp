// What newcomers write. Each comment is part of an error that the line after it must bring.
#include <list>
#include <vector>
#include <yoke/yoke.hpp>

void mistakes(std::vector<int>& v, const std::list<int>& list, yoke::vector<int>& resident) {
  // says: not iterators
  yoke::sort(v.begin(), v.end());
  // says: with contiguous ranges
  yoke::reduce(list);
  // says: yoke::copy it into a vector first
  yoke::inclusive_scan(v | yoke::views::filter(YOKE_FN((int x) { return x > 0; })), v);
  // says: say how each array is used
  yoke::for_each_index(v.size(), YOKE_FN((std::size_t i, auto a) { a[i] = 1; }), v);
  // says: index a guard
  resident[0] = 1;
  // says: loop over v.read()
  for (const int x : resident) v.push_back(x);
  // says: leave the [] out
  yoke::transform(v, v, YOKE_FN([](int x) { return x; }));
}
