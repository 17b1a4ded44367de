#include "cuda/radix_sort.cuh"

namespace yoke::detail {
template void radix_sort<std::uint8_t>(piece&, const sort_rows&);
template void radix_sort<std::uint16_t>(piece&, const sort_rows&);
template void radix_sort<std::uint32_t>(piece&, const sort_rows&);
template void radix_sort<std::int32_t>(piece&, const sort_rows&);
template void radix_sort<float>(piece&, const sort_rows&);
}  // namespace yoke::detail
