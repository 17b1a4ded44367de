// The headers' kernels, instantiated for ranges of numbers, so that programs built without nvcc reach the GPU
// too.
#include "cuda/device.hpp"
#include "cuda/sort.cuh"
#include "yoke/cuda/elementwise.cuh"
#include "yoke/cuda/histogram.cuh"
#include "yoke/cuda/reduce.cuh"
#include "yoke/cuda/scan.cuh"

namespace yoke::detail {
namespace {

/// Reads numbers of any type as `A`. Slower than a pointer, so it serves only the less common pairs of types.
template <class A>
struct any_input {
  numbers in;

  struct load {
    const void* data;
    std::size_t i;
    template <class T>
    __device__ A operator()(T /*zero*/) const {
      return static_cast<A>(static_cast<const T*>(data)[i]);
    }
  };
  __device__ __noinline__ A operator[](std::size_t i) const { return with_number(in.type, load{in.data, i}); }
};

struct any_output {
  numbers out;

  template <class A>
  struct put {
    void* data;
    std::size_t i;
    A value;
    template <class T>
    __device__ void operator()(T /*zero*/) const {
      static_cast<T*>(data)[i] = static_cast<T>(value);
    }
  };
  struct element {
    numbers out;
    std::size_t i;
    template <class A>
    __device__ __noinline__ void operator=(
        A value) const {  // NOLINT(misc-unconventional-assign-operator): a proxy
      with_number(out.type, put<A>{out.data, i, value});
    }
  };
  __device__ element operator[](std::size_t i) const { return {out, i}; }
};

/// Calls `f` with a zero of an accumulator's type. Signed integers add as unsigned ones do.
template <class F>
void with_accumulator(number_type type, const F& f) {
  with_number(type, [&]<class T>(T zero) {
    if constexpr (std::is_floating_point_v<T>) {
      f(zero);
    } else if constexpr (sizeof(T) >= 4) {
      f(std::make_unsigned_t<T>{});
    }
  });
}

template <class A>
bool holds(const numbers& array) {
  return with_number(array.type, []<class T>(T /*zero*/) {
    return sizeof(T) == sizeof(A) && std::is_floating_point_v<T> == std::is_floating_point_v<A>;
  });
}

template <class A>
A first_of(const numbers& one) {
  A value;
  memcpy(&value, one.data, sizeof(A));
  return value;
}

class compiled_kernels final : public precompiled_kernels {
 public:
  void sort(piece& part, void* keys, const number_order& order,
            std::span<const column> values) const override {
    sort_on_gpu(part, keys, order, values);
  }

  void sum(piece& part, numbers in, numbers init, numbers out) const override {
    with_accumulator(init.type, [&]<class A>(A /*zero*/) {
      with_number(in.type, [&]<class In>(In /*zero*/) {
        constexpr bool common =
            std::is_integral_v<In> ? std::is_same_v<A, std::uint64_t> : std::is_floating_point_v<A>;
        if constexpr (common) {
          on_gpu::reduce::run(part, static_cast<const In*>(in.data), plus{}, first_of<A>(init),
                              any_output{out});
        } else if constexpr (std::is_floating_point_v<A>) {
          on_gpu::reduce::run(part, any_input<A>{in}, plus{}, first_of<A>(init), any_output{out});
        }
      });
    });
  }

  void scan(piece& part, numbers in, numbers init, numbers out) const override {
    with_accumulator(init.type, [&]<class A>(A /*zero*/) {
      const auto from = [&](const auto& start) {
        if ((holds<A>(in) || part.of.carry != nullptr) && holds<A>(out)) {
          on_gpu::scan<A>::run(part, nothing{}, nothing{}, static_cast<const A*>(in.data), plus{}, start,
                               static_cast<A*>(out.data));
        } else {
          on_gpu::scan<A>::run(part, nothing{}, nothing{}, any_input<A>{in}, plus{}, start, any_output{out});
        }
      };
      if (init.data == nullptr) return from(nothing{});
      from(first_of<A>(init));
    });
  }

  void histogram(piece& part, numbers in, const real_bins& bins, numbers counts) const override {
    with_number(in.type, [&]<class In>(In /*zero*/) {
      on_gpu::histogram::run(part, static_cast<const In*>(in.data), bins, any_output{counts});
    });
  }

  void histogram(piece& part, numbers in, const wide_bins& bins, numbers counts) const override {
    on_gpu::histogram::run(part, any_input<wide_int>{in}, bins, any_output{counts});
  }

  void copy(piece& part, const void* in, column out) const override {
    if (part.rehearsal || in == out.data || part.length() == 0) return;
    const std::size_t first = part.begin * out.element;
    check_cuda(cudaMemcpyAsync(static_cast<std::byte*>(out.data) + first,
                               static_cast<const std::byte*>(in) + first, part.length() * out.element,
                               cudaMemcpyDeviceToDevice, part.stream));
  }

  void fill(piece& part, numbers value, void* out) const override {
    with_number(value.type, [&]<class T>(T /*zero*/) {
      using bits = unsigned_of_size<sizeof(T)>;
      on_gpu::map::run(part, repeat_cursor<bits>{first_of<bits>(value)}, static_cast<bits*>(out));
    });
  }
};

}  // namespace

const precompiled_kernels& library_kernels() {
  static const compiled_kernels only;
  return only;
}

}  // namespace yoke::detail
