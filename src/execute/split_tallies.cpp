#include "execute/split_tallies.hpp"

#include <bit>
#include <type_traits>

#include "cpu/threads.hpp"
#include "yoke/accessors.hpp"

namespace yoke::detail {
namespace {

/// Calls `f` with a zero of the operand's type, and with its operator.
template <class F>
void with_merging(const operand& each, const F& f) {
  const element_type& type = *each.type;
  const bool floating =
      type.how == element_type::compare::as_float || type.how == element_type::compare::as_double;
  // Sums of signed integers are taken as unsigned, where overflow is defined.
  const number_type narrowest =
      type.is_signed && each.use.merge != merging::sum ? number_type::i8 : number_type::u8;
  const number_type number =
      floating ? (type.size == 4 ? number_type::f32 : number_type::f64)
               : static_cast<number_type>(static_cast<int>(narrowest) + std::countr_zero(type.size));
  with_number(number, [&](auto zero) {
    if (each.use.merge == merging::sum) return f(zero, plus{});
    if constexpr (sizeof(zero) >= 4) each.use.merge == merging::min ? f(zero, minimum{}) : f(zero, maximum{});
  });
}

}  // namespace

std::unique_ptr<buffer> empty_tally_for(const operand& each) {
  auto made = std::make_unique<buffer>();
  with_merging(each, [&]<class T, class Op>(T /*zero*/, Op /*op*/) {
    made->resize(each.bytes(), &empty_tally<T, Op>, sizeof(T));
  });
  return made;
}

void merge_tally(const operand& each, void* into, const void* from) {
  team workers = team_for_bytes(each.bytes());
  workers.for_ranges(each.use.extent, widest_lanes, [&](std::size_t begin, std::size_t end, int /*worker*/) {
    with_merging(each, [=]<class T, class Op>(T /*zero*/, Op op) {
      T* const total = static_cast<T*>(into);
      const T* const part = static_cast<const T*>(from);
      vector_loop(begin, end, [=](std::size_t j) {
        total[j] = part[j] == empty_tally<T, Op> ? total[j] : static_cast<T>(op(total[j], part[j]));
      });
    });
  });
}

}  // namespace yoke::detail
