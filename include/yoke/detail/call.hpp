// The step from a typed call to a job: the one place where algorithms meet the executor.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>

#include "yoke/cpu/team.hpp"
#include "yoke/cuda/piece.hpp"
#include "yoke/detail/job.hpp"
#include "yoke/detail/view.hpp"
#include "yoke/policy.hpp"

namespace yoke::detail {

// A kernel's arguments are ranges with a usage, functions and plain values. Each has `leaves`, `can`,
// `describe(out)` and `bind(binder)`.

template <class View, bool Write>
struct used {
  static constexpr std::size_t leaves = View::leaves;
  static constexpr abilities can = View::can;
  View view;
  usage use;

  void describe(operand*& out) const { view.describe(out, use); }
  template <class Binder>
  auto bind(Binder& from) const {
    from.shift = use.per_index != 0 ? from.first : 0;
    return view.template bind<Write>(from);
  }
};

/// Index i reads element i, and `halo` on each side.
template <class V>
used<V, false> reads(const V& view, std::size_t halo = 0) {
  return {view, {.extent = view.size(), .per_index = 1, .halo = halo}};
}
/// Any index reads any element.
template <class V>
used<V, false> reads_any(const V& view) {
  return {view, {.apart = true}};
}
/// Index i of `n` writes element i.
template <class V>
used<V, true> writes(const V& view, std::size_t n, access mode = access::overwrite) {
  return {view, {.mode = mode, .extent = n, .per_index = 1}};
}
/// The call as a whole writes the first `extent` elements.
template <class V>
used<V, true> writes_all(const V& view, std::size_t extent, access mode = access::overwrite) {
  return {view, {.mode = mode, .extent = extent}};
}

struct no_operands {
  static constexpr std::size_t leaves = 0;
  static void describe(operand*& /*out*/) {}
};

template <class T>
struct passed : no_operands {
  static constexpr abilities can = [] {
    if constexpr (is_function<T>) {
      return T::can;
    } else {
      return abilities_of<T>;
    }
  }();
  T value;

  template <class Binder>
  auto bind([[maybe_unused]] Binder& from) const {
    if constexpr (is_function<T>) {
      return from.half(value);
    } else {
      return value;
    }
  }
};

/// A function or a plain value.
template <class T>
passed<T> pass(const T& value) {
  return {{}, value};
}

/// Keeps a call on the CPU if it converts from one type to another through the user's code.
template <class From, class To>
inline constexpr reach converting = converts_anywhere<From, To> ? reach::anywhere : reach::cpu;

/// A CPU and a GPU kernel for the same arguments, with any limits that these do not show.
template <class Cpu, class Gpu, reach... Limit>
struct kernels {
  using cpu = Cpu;
  using gpu = Gpu;
  static constexpr abilities can = (abilities{} & ... & abilities{Limit});
};

/// A kernel that only the CPU has.
template <class Cpu>
using cpu_kernel = kernels<Cpu, nothing, reach::cpu>;

/// The operands of a call's arguments.
template <std::size_t Count>
class operand_list {
 public:
  template <class... Argument>
  explicit operand_list(const Argument&... arguments) {
    operand* next = operands_;
    (arguments.describe(next), ...);
  }

  operator std::span<operand>() { return {+operands_, Count}; }

  /// `ready_on_host` for the usual case, which a compiler can mostly settle: all are the user's host memory,
  /// and none that is written meets another.
  bool plainly_on_host(void** pointers) const {
    return [&]<std::size_t... K>([[maybe_unused]] std::index_sequence<K...> all) {
      ((pointers[K] = reinterpret_cast<void*>(operands_[K].where.at)), ...);
      return (is_plain<K>(all) && ...);
    }(std::make_index_sequence<Count>());
  }

 private:
  template <std::size_t K, std::size_t... J>
  bool is_plain(std::index_sequence<J...> /*all*/) const {
    const operand& a = operands_[K];
    const auto is_clear_of = [&a](const operand& b) {
      return !(a.written() || b.written()) || a.where.at + a.bytes() <= b.where.at ||
             b.where.at + b.bytes() <= a.where.at;
    };
    return a.where.owner == nullptr && !a.where.on_gpu && ((J >= K || is_clear_of(operands_[J])) && ...);
  }

  union {
    operand operands_[Count + 1];  // In a union, so that it is not cleared first.
  };
};

// Kernels are run by constructors, since only braces bind their arguments in order.
template <class Kernel>
struct cpu_run {
  std::size_t appended = 0;

  template <class... A>
  explicit cpu_run(const A&... a) {
    if constexpr (std::is_void_v<decltype(Kernel::run(a...))>) {
      Kernel::run(a...);
    } else {
      appended = Kernel::run(a...);
    }
  }
};

template <class Kernel>
struct assist_run {
  std::size_t answer;

  template <class... A>
  explicit assist_run(const join_step& step, const A&... a) : answer(Kernel::assist(step, a...)) {}
};

template <class Kernel>
struct gpu_run {
  template <class... A>
  explicit gpu_run(piece& part, const A&... a) {
    Kernel::run(part, a...);
  }
};

/// The file and line of the expression that default-constructs it.
struct location {
  const char* file;
  int line;
  constexpr explicit location(const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE())
      : file(in_file), line(at_line) {}
};

inline namespace YOKE_DETAIL_COMPILER {

#ifdef __CUDACC__
inline constexpr bool with_gpu_kernels = true;
#else
inline constexpr bool with_gpu_kernels = false;
#endif

template <class Kernels, bool ForcedGpu, class... Argument>
struct typed_job {
  static constexpr abilities can = (Kernels::can & ... & Argument::can);
  static constexpr std::size_t leaves = (Argument::leaves + ...);
  static constexpr bool portable = can.range >= (ForcedGpu ? reach::on_request : reach::anywhere);
  static_assert(leaves <= max_operands, "a call takes at most 64 ranges");
  static_assert(portable || !ForcedGpu,
                "yoke::gpu needs YOKE_FN((args) { ... }) or yoke::portable(f), with no pointer in captures "
                "or elements");

  static inline site timings;

  std::size_t n;
  tuple<const Argument&...> arguments;

  __attribute__((flatten)) static bool is_ready(void** pointers, const Argument&... a) {
    if constexpr (leaves <= 6) {
      if (operand_list<leaves>(a...).plainly_on_host(pointers)) return true;
    }
    YOKE_DETAIL_UNSET operand_list<leaves> list(a...);
    return ready_on_host(std::span<operand>(list), pointers);
  }

  static std::size_t on_cpu(const void* erased, void* const* pointers, team& workers) {
    const auto& self = *static_cast<const typed_job*>(erased);
    // Only portable functions are given vector maths, so others can be cut finely before their cost is known.
    if constexpr (can.range == reach::cpu) workers.heavy |= workers.probe;
    binder<false> from{
        pointers, {}, workers.part != nullptr ? workers.part->sections : nullptr, workers.first()};
    const std::size_t n = workers.part != nullptr ? workers.part->count : self.n;
    return self.arguments.apply([&](const Argument&... a) {
      return cpu_run<typename Kernels::cpu>{crew<can.self_contained>{workers}, n, a.bind(from)...}.appended;
    });
  }

  static std::size_t assist(const void* erased, void* const* pointers, const join_step& step) {
    binder<false> from{pointers};
    return static_cast<const typed_job*>(erased)->arguments.apply([&](const Argument&... a) {
      return assist_run<typename Kernels::cpu>{step, a.bind(from)...}.answer;
    });
  }

  static void on_gpu(const void* erased, void* const* pointers, piece& part) {
    binder<true> from{pointers, part.faults, part.of.sections, part.of.first};
    static_cast<const typed_job*>(erased)->arguments.apply([&](const Argument&... a) {
      static_cast<void>(gpu_run<typename Kernels::gpu>{part, a.bind(from)...});
    });
  }

  /// Without nvcc, only the kernels that are compiled into the library.
  static constexpr bool has_gpu_kernel() {
    if constexpr (portable) {
      return Kernels::gpu::template accepts<decltype(std::declval<const Argument&>().bind(
          std::declval<binder<true>&>()))...>;
    } else {
      return false;
    }
  }

  static constexpr const char* why_not_gpu() {
    if (portable) return "this call reaches a GPU only in code that nvcc compiles";
    if (can.range == reach::on_request) {
      return "it uses operators of your own type; if they are YOKE_HOST_DEVICE, specialise "
             "yoke::portable_operators for it";
    }
    return "a GPU needs YOKE_FN or yoke::portable functions, with no pointer in captures or elements";
  }
};

/// One public call in progress. An algorithm gets this first, and runs kernels or other algorithms through
/// it.
template <bool ForcedGpu>
struct call {
  origin from;
  policy where;

  /// Runs `Kernels` over `size.n` indices. Returns the number of elements that they appended.
  template <class Kernels, class... Argument>
  std::size_t run(const shape& size, const Argument&... arguments) const {
    using typed = typed_job<Kernels, ForcedGpu, Argument...>;
    const typed self{size.n, {arguments...}};

    // Some calls are still planned and timed, in case the function or the machine has changed.
    static thread_local std::uint8_t calls = 0;
    std::array<void*, typed::leaves> pointers;
    const int threads = typed::timings.settled_threads(size.cost_follows, where);
    if (threads != 0 && (++calls & (threads == 1 ? 63 : 7)) != 0 &&
        typed::is_ready(pointers.data(), arguments...)) {
      team workers;
      workers.threads = threads;
      return typed::on_cpu(&self, pointers.data(), workers);
    }

    YOKE_DETAIL_UNSET operand_list<typed::leaves> list(arguments...);
    job work{from,
             where,
             size,
             &typed::timings,
             list,
             &self,
             &typed::on_cpu,
             nullptr,
             typed::why_not_gpu(),
             !typed::portable || typed::can.device_pointers,
             typed::can.device_pointers};
    if constexpr (typed::has_gpu_kernel()) {
      work.on_gpu = &typed::on_gpu;
      if constexpr (std::is_base_of_v<assisting, typename Kernels::cpu>) work.assist = &typed::assist;
    }
    return detail::execute(work);
  }

  /// Whether an algorithm of several steps over `data` should run a `cpu_kernel` in their place. Ask only if
  /// `may_keep_to_host` of its functions.
  template <class Data>
  [[nodiscard]] bool keeps_to_host(const Data& data) const {
    YOKE_DETAIL_UNSET operand_list<Data::leaves> list(data);
    return detail::keeps_to_host(where, std::span<operand>(list), with_gpu_kernels);
  }
  template <class F>
  static constexpr bool may_keep_to_host = !ForcedGpu && !F::can.device_pointers;

  /// Throws if the ranges overlap as `run` would not allow, for an algorithm that reads and writes in
  /// separate steps.
  template <class... Argument>
  static void check_apart(const Argument&... arguments) {
    YOKE_DETAIL_UNSET operand_list<(Argument::leaves + ...)> list(arguments...);
    check_overlap(std::span<operand>(list));
  }
};

/// Whether to ask `keeps_to_host` of a view that is only read. One with a function in it may be heavy enough
/// for a GPU, wherever its data is.
template <class Call, class View, class F>
concept may_read_on_host =
    plain<typename View::value_type> && has_parts<View> && Call::template may_keep_to_host<F>;

template <class P>
concept is_policy = std::is_base_of_v<policy, std::remove_cvref_t<P>>;

template <class First>
using call_for = call<std::is_same_v<std::remove_cvref_t<First>, gpu_policy>>;

// A body states its result type, so that asking this does not compile it.
template <class Body, class... A>
concept body_takes = requires(const call<false>& c, A&... a) { Body::run(c, a...); };

template <class Body, class First, class... A>
concept takes =
    (is_policy<First> && body_takes<Body, A...>) || (!is_policy<First> && body_takes<Body, First, A...>);

template <class A>
concept iterator = std::input_or_output_iterator<std::remove_cvref_t<A>>;

template <class A>
concept filtered = view<A> && std::remove_cvref_t<A>::is_sparse;

/// Runs `Body::run(call, arguments...)`, with an optional policy first, and puts the origin into any failure.
template <class Body, class First, class... A>
auto begin_call(const origin& from, First& first, A&... a) {
  try {
    if constexpr (is_policy<First>) {
      return Body::run(call_for<First>{from, first}, a...);
    } else {
      return Body::run(call<false>{from, fastest}, first, a...);
    }
  } catch (const failure& cause) {
    fail_at(from, cause);
  }
}

/// A public algorithm. There is an overload for each count of arguments, since a default cannot follow a
/// pack.
template <class Body>
struct algorithm {
  const char* name;

  // clang-format off
  template <class A> requires takes<Body, A>
  auto operator()(A&& a, location at = location()) const { return start(at, a); }
  template <class A, class B> requires takes<Body, A, B>
  auto operator()(A&& a, B&& b, location at = location()) const { return start(at, a, b); }
  template <class A, class B, class C> requires takes<Body, A, B, C>
  auto operator()(A&& a, B&& b, C&& c, location at = location()) const { return start(at, a, b, c); }
  template <class A, class B, class C, class D> requires takes<Body, A, B, C, D>
  auto operator()(A&& a, B&& b, C&& c, D&& d, location at = location()) const { return start(at, a, b, c, d); }
  template <class A, class B, class C, class D, class E> requires takes<Body, A, B, C, D, E>
  auto operator()(A&& a, B&& b, C&& c, D&& d, E&& e, location at = location()) const {
    return start(at, a, b, c, d, e);
  }
  template <class A, class B, class C, class D, class E, class F> requires takes<Body, A, B, C, D, E, F>
  auto operator()(A&& a, B&& b, C&& c, D&& d, E&& e, F&& f, location at = location()) const {
    return start(at, a, b, c, d, e, f);
  }
  // clang-format on

  /// Says what is wrong with other arguments, in place of a page of candidates.
  template <class First, class... A>
    requires(!takes<Body, First, A...>)
  std::size_t operator()(First&& /*first*/, A&&... /*rest*/) const {
    constexpr bool iterators = (iterator<First> || ... || iterator<A>);
    constexpr bool filter = (filtered<First> || ... || filtered<A>);
    static_assert(!iterators,
                  "pass whole ranges, not iterators: v, v.subspan(i, n) or std::span(first, last)");
    static_assert(iterators || !filter,
                  "if this call takes no filtered view, yoke::copy it into a vector first");
    static_assert(iterators || filter,
                  "pass ([policy,] inputs, outputs, function), with contiguous ranges and no const output");
    return 0;
  }

 private:
  // Temporaries outlive the call, so all are passed on as lvalues.
  template <class... A>
  auto start(location at, A&... a) const {
    return begin_call<Body>({name, at.file, at.line}, a...);
  }
};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke::detail
