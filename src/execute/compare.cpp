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

/// Two results of one output.
struct results {
  std::byte* a;
  std::byte* b;
  std::size_t count;
  std::size_t size;  ///< Of an element.

  /// The mean size of the `T` at `offset` in each element. Values near zero are judged against that, since
  /// they may be differences of larger ones.
  template <class T>
  [[nodiscard]] double scale(std::size_t offset) const {
    double mean = 0;
    for (std::size_t at = offset; offset + sizeof(T) <= size && at < count * size; at += size) {
      const double least = std::min(std::abs(load<T>(a + at)), std::abs(load<T>(b + at)));
      if (std::isfinite(least)) mean += least / static_cast<double>(count);
    }
    return mean;
  }

  template <class T>
  [[nodiscard]] std::size_t first_far() const {
    const double mean = scale<T>(0);
    std::size_t i = 0;
    while (i < count && close(load<T>(a + i * size), load<T>(b + i * size), mean)) ++i;
    return i;
  }

  /// The members of a struct are not known, so each word passes if it is equal, or close as a float or a
  /// double. A small integer reads as a subnormal, and must be equal.
  [[nodiscard]] std::size_t first_other_record() const {
    std::size_t first = count;
    for (std::size_t word = 0; word < size; word += sizeof(float)) {
      const std::size_t pair = word / sizeof(double) * sizeof(double);
      const auto near = [&]<class T>(T /*type*/, std::size_t offset, std::size_t i, double mean) {
        if (offset + sizeof(T) > size) return false;
        const T x = load<T>(a + i * size + offset);
        const T y = load<T>(b + i * size + offset);
        return std::fpclassify(x) != FP_SUBNORMAL && std::fpclassify(y) != FP_SUBNORMAL && close(x, y, mean);
      };
      const double float_mean = scale<float>(word);
      const double double_mean = scale<double>(pair);
      for (std::size_t i = 0; i < first; ++i) {
        const bool same =
            std::memcmp(a + i * size + word, b + i * size + word, std::min(sizeof(float), size - word)) == 0;
        if (!same && !near(float{}, word, i, float_mean) && !near(double{}, pair, i, double_mean)) first = i;
      }
    }
    return first;
  }
};

/// The first element that differs, or `count`.
std::size_t first_difference(const element_type& type, std::byte* a, std::byte* b, std::size_t count) {
  const results both{a, b, count, type.size};
  switch (type.how) {
    case element_type::compare::as_float:
      return both.first_far<float>();
    case element_type::compare::as_double:
      return both.first_far<double>();
    case element_type::compare::bytes:
      return static_cast<std::size_t>(std::mismatch(a, a + count * type.size, b).first - a) / type.size;
    case element_type::compare::as_record:
      for (std::size_t at = 0; at < count * type.size; at += type.size) {
        type.clear_padding(a + at);
        type.clear_padding(b + at);
      }
      return both.first_other_record();
    default:
      return count;
  }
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
