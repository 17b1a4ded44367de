// cuRAND's tables, which programs read in place.
#include <map>
#include <vector>

#include "api/lasting.hpp"
#include "client/entry.hpp"
#include "curand_calls.hpp"

namespace yoke::remote {
namespace {

struct tables : std::map<std::pair<rand_table, curandDirectionVectorSet_t>, std::vector<std::byte>> {};

template <class T>
void point_to_table(T** place, rand_table which, curandDirectionVectorSet_t set = {}) {
  const locked<tables> all;
  if (!all->contains({which, set})) {
    std::vector<std::byte> table(bytes_in(which));
    server::rand_fetch(which, set, {table.data(), table.size()});
    (*all)[{which, set}] = std::move(table);
  }
  result(place) = reinterpret_cast<T*>(all->at({which, set}).data());
}

}  // namespace

void api::curandGetDirectionVectors32(curandDirectionVectors32_t** vectors, curandDirectionVectorSet_t set) {
  point_to_table(vectors, rand_table::directions_32, set);
}

void api::curandGetDirectionVectors64(curandDirectionVectors64_t** vectors, curandDirectionVectorSet_t set) {
  point_to_table(vectors, rand_table::directions_64, set);
}

void api::curandGetScrambleConstants32(unsigned** constants) {
  point_to_table(constants, rand_table::scrambling_32);
}

void api::curandGetScrambleConstants64(unsigned long long** constants) {
  point_to_table(constants, rand_table::scrambling_64);
}

}  // namespace yoke::remote
