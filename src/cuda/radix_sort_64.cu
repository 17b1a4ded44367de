#include "cuda/radix_sort.cuh"

namespace yoke::detail {
template void radix_sort<std::uint64_t>(piece&, const sort_rows&);
template void radix_sort<std::int64_t>(piece&, const sort_rows&);
template void radix_sort<double>(piece&, const sort_rows&);
}  // namespace yoke::detail
