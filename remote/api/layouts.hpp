// Arguments travel as their bytes, so both ends must lay them out alike, whatever their processors and flags.
//
// Each end proves, as it is compiled, that every type that is sent follows one rule: a scalar has the size
// given below and is aligned to it, and members follow each other with no more padding than that needs. The
// generator lists the members.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <limits>
#include <type_traits>

#include "api/patch.hpp"
#include "api/protocol.hpp"
#include "api/signature.hpp"

/// A member of `T`, given what is `inside` it.
#define YOKE_MEMBER(path, inside) placed<decltype(std::declval<T>().path)>(offsetof(T, path), inside)

namespace yoke::remote::layout {

static_assert(sizeof(bool) == 1 && sizeof(short) == 2 && sizeof(int) == 4 && sizeof(long) == 8 &&
              sizeof(long long) == 8 && sizeof(void*) == 8);
static_assert(std::numeric_limits<float>::is_iec559 && std::numeric_limits<double>::is_iec559);

/// Where the compiler put something, and whether the rule would have.
struct extent {
  std::size_t offset;
  std::size_t size;
  std::size_t alignment;
  bool by_the_rule;
};

/// What is inside a member that is no structure.
inline constexpr struct no_members {
} scalar;

/// A scalar, or an array of them.
template <class T>
constexpr extent placed(std::size_t offset, no_members /*inside*/) {
  using element = std::remove_cv_t<std::remove_all_extents_t<T>>;
  // A flag can shorten C's enumerations. Those of C++ state their sizes.
  constexpr bool shortened =
      std::is_enum_v<element> && std::is_convertible_v<element, int> && sizeof(element) != 4;
  constexpr bool portable = std::is_scalar_v<element> && !shortened &&
                            !std::is_same_v<element, long double> && !std::is_same_v<element, wchar_t>;
  return {offset, sizeof(T), sizeof(element), portable};  // NOLINT(bugprone-sizeof-expression)
}

/// A structure or a union, or an array of them.
template <class T>
constexpr extent placed(std::size_t offset, extent inside) {
  const bool filled = inside.offset == offset && inside.size == sizeof(std::remove_all_extents_t<T>);
  return {offset, sizeof(T), inside.alignment, inside.by_the_rule && filled};
}

constexpr extent joined(std::initializer_list<extent> members, bool overlap) {
  extent all{members.begin()->offset, 0, 1, true};
  for (const extent& each : members) {
    const std::size_t start = overlap ? 0 : round_up(all.size, each.alignment);
    all.by_the_rule = all.by_the_rule && each.by_the_rule && each.offset == all.offset + start;
    all.size = std::max(all.size, start + each.size);
    all.alignment = std::max(all.alignment, each.alignment);
  }
  all.size = round_up(all.size, all.alignment);
  return all;
}

/// The members of a structure.
constexpr extent in_turn(std::initializer_list<extent> members) { return joined(members, false); }
/// The members of a union.
constexpr extent overlaid(std::initializer_list<extent> members) { return joined(members, true); }

/// Messages have integers of fixed widths and no padding, which leaves a compiler no choice.
template <class... T>
inline constexpr bool dense = (std::has_unique_object_representations_v<T> && ...);
static_assert(dense<call_header, notice, aside, patch> && sizeof(patch) == 296);

/// Mixes in the sizes of all that is sent, which two releases of CUDA's headers could give differently. NVML
/// is left out, as an end may be built without it.
constexpr std::uint64_t with_sizes(std::uint64_t hash, std::span<const signature> calls) {
  for (const signature& call : calls) {
    if (call.from == library::nvml) continue;
    for (const parameter& each : call.parameters) hash = (hash ^ each.size) * 0x100000001b3;
  }
  return hash;
}

}  // namespace yoke::remote::layout
