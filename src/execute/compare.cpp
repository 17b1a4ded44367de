#include "execute/compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "execute/operands.hpp"
#include "execute/run.hpp"
#include "gpu_share.hpp"
#include "yoke/cpu/primitives.hpp"

namespace yoke::detail {
namespace {

constexpr int first_poison = 0x5A;
constexpr int second_poison = 0xA5;

/// A job on host copies of another's operands. What is to be overwritten starts as `poison`, so that reading
/// it or leaving it shows as a difference between two trials.
class trial {
 public:
  trial(const job& original, int poison)
      : work_(original), operands_(original.operands.begin(), original.operands.end()) {
    job reading = original;
    std::vector<operand> sources = operands_;
    for (operand& each : sources) {
      if (!each.needs_contents()) each.use.extent = 0;
      each.use.mode = access::read;
    }
    reading.operands = sources;
    placed_operands contents(reading, host_place);
    for (std::size_t k = 0; k < operands_.size(); ++k)
      operands_[k] = {
          {nullptr, copy_for(original.operands, k, poison), false}, operands_[k].type, operands_[k].use};
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      if (sources[k].bytes() != 0)
        std::memcpy(memory_of(operands_[k]), contents.pointers()[k], sources[k].bytes());
    }
    work_.operands = operands_;
    work_.where.has_stream = false;
  }

  [[nodiscard]] const job& work() const { return work_; }

 private:
  /// Operands that start at one address share one copy.
  std::uintptr_t copy_for(std::span<const operand> originals, std::size_t k, int poison) {
    std::size_t bytes = 1;
    for (std::size_t j = 0; j < originals.size(); ++j) {
      if (originals[j].where.owner != originals[k].where.owner ||
          originals[j].where.at != originals[k].where.at)
        continue;
      if (j < k) return operands_[j].where.at;
      bytes = std::max(bytes, originals[j].bytes());
    }
    void* const copy = copies_.emplace_back(allocate_host(bytes), std::free).get();
    return reinterpret_cast<std::uintptr_t>(std::memset(copy, poison, bytes));
  }

  job work_;
  std::vector<operand> operands_;
  std::vector<std::unique_ptr<void, void (*)(void*)>> copies_;
};

template <class T>
T load(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

/// Equal to half the type's digits, of their own size or of `scale`.
template <class T>
bool close(T a, T b, double scale) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return true;
  const double size = std::max<double>({std::abs(a), std::abs(b), scale});
  return std::isfinite(size) &&
         std::abs(static_cast<double>(a) - b) <= std::sqrt(std::numeric_limits<T>::epsilon()) * size;
}

/// Elements near zero are judged against the mean size of all, since they may be differences of larger ones.
template <class T>
std::size_t first_far(const std::byte* a, const std::byte* b, std::size_t count) {
  double scale = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double size = std::min(std::abs(load<T>(a + i * sizeof(T))), std::abs(load<T>(b + i * sizeof(T))));
    if (std::isfinite(size)) scale += size / static_cast<double>(count);
  }
  std::size_t i = 0;
  while (i < count && close(load<T>(a + i * sizeof(T)), load<T>(b + i * sizeof(T)), scale)) ++i;
  return i;
}

/// The members of a struct are not known, so each word passes if it is equal, or close as a float or a
/// double.
bool records_agree(const std::byte* a, const std::byte* b, std::size_t size) {
  const auto near = [&]<class T>(T /*type*/, std::size_t at) {
    if (at + sizeof(T) > size) return false;
    const T x = load<T>(a + at);
    return (std::isnormal(x) || std::isnan(x)) && close(x, load<T>(b + at), 0);
  };
  for (std::size_t at = 0; at < size; at += sizeof(float)) {
    if (std::memcmp(a + at, b + at, std::min(sizeof(float), size - at)) == 0) continue;
    if (!near(float{}, at) && !near(double{}, at / sizeof(double) * sizeof(double))) return false;
  }
  return true;
}

/// The first element that differs, or `count`.
std::size_t first_difference(const element_type& type, std::byte* a, std::byte* b, std::size_t count) {
  using compare = element_type::compare;
  if (type.how == compare::as_float) return first_far<float>(a, b, count);
  if (type.how == compare::as_double) return first_far<double>(a, b, count);
  for (std::size_t i = 0; type.how != compare::never && i < count; ++i, a += type.size, b += type.size) {
    if (type.how == compare::as_record) {
      type.clear_padding(a);
      type.clear_padding(b);
    }
    if (type.how == compare::bytes ? std::memcmp(a, b, type.size) != 0 : !records_agree(a, b, type.size))
      return i;
  }
  return count;
}

}  // namespace

void compare_devices(const job& work) {
  if (work.has_effects) return;
  team checking({.checks = true});
  const trial first(work, first_poison);
  const std::size_t count = run_on_cpu(first.work(), checking).appended;
  if (!work.size.repeatable) return;

  const trial second(work, second_poison);
  std::string devices = "two runs on the CPU";
  std::size_t second_count = 0;
  try {
    if (work.on_gpu == nullptr || exiting()) throw gpu_refusal("");
    second_count = run_on_gpu(second.work(), forced_gpu(work.where, host_place), false).appended;
    devices = "the CPU and the GPU";
  } catch (const gpu_refusal&) {
    second_count = run_on_cpu(second.work(), checking).appended;
  }
  const std::string differ = "YOKE_CHECK: " + devices + " differ";
  if (count != second_count)
    throw failure(differ + " in their counts: " + std::to_string(count) + " and " +
                  std::to_string(second_count));

  int output = 0;
  for (std::size_t k = 0; k < work.operands.size(); ++k) {
    const operand& each = first.work().operands[k];
    if (!each.written()) continue;
    ++output;
    const std::size_t size =
        each.use.mode == access::append ? std::min(count, each.use.extent) : each.use.extent;
    const std::size_t index =
        first_difference(*each.type, memory_of(each), memory_of(second.work().operands[k]), size);
    if (index == size) continue;
    const std::byte* const found = memory_of(each) + index * each.type->size;
    const bool untouched =
        each.use.mode == access::overwrite &&
        std::all_of(found, found + each.type->size, [](std::byte b) { return b == std::byte{first_poison}; });
    throw failure(
        differ + ", first at index " + std::to_string(index) + " of output " + std::to_string(output) +
        (untouched
             ? ", which was never written; overwrite() discards the old contents, and write() keeps them"
             : ""));
  }
}

}  // namespace yoke::detail
