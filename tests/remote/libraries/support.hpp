// What the libraries' cases share: operands of any element type in any kind of memory, and their checking.
#pragma once

#include <cuda_runtime_api.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>

#include "../check.hpp"
#include "elements.hpp"

/// Ends the current part if the call does not give 0, which is every library's success.
#define CALL(...) \
  (check::equal(__VA_ARGS__, 0, #__VA_ARGS__, __FILE__, __LINE__) ? void() : throw failed_call())
#define PART(name) \
  part { #name, name }

struct failed_call {};

struct part {
  const char* name;
  void (*run)();
};

inline random_numbers inputs{0};

/// Runs the parts from number `first` on. One that fails ends the process only if CUDA stays broken.
inline void run_parts(int first, std::initializer_list<part> parts) {
  for (int i = first; i < static_cast<int>(parts.size()); ++i) {
    std::printf("part %d %s\n", i, parts.begin()[i].name);
    inputs = {static_cast<unsigned>(i)};
    try {
      parts.begin()[i].run();
    } catch (const failed_call&) {
      OK(cudaDeviceSynchronize());
    }
  }
}

/// Small whole numbers, whose sums of products are exact in every type.
inline values some(std::size_t n, cudaDataType type = CUDA_R_32F) {
  values result(n);
  for (auto& each : result) {
    each.real(inputs.below(5) - 2.0);
    if (is_complex(type)) each.imag(inputs.below(5) - 2.0);
  }
  return result;
}

inline values addresses(std::initializer_list<const void*> pointers) {
  values result;
  for (const void* each : pointers) result.emplace_back(reinterpret_cast<std::uintptr_t>(each));
  return result;
}

/// Pageable operands end where their last page does, and no page follows.
enum class memory { device, pageable, pinned, managed };

/// An array that converts to any pointer.
class operand {
 public:
  operand(cudaDataType element, const values& contents, memory kind = memory::device)
      : type(element), size(contents.size() * width(element)), kind_(kind) {
    if (kind == memory::device) CALL(cudaMalloc(&data_, size));
    if (kind == memory::pinned) CALL(cudaMallocHost(&data_, size));
    if (kind == memory::managed) CALL(cudaMallocManaged(&data_, size));
    if (kind == memory::pageable) {
      pages_ =
          static_cast<char*>(mmap(nullptr, span() + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
      CALL(mprotect(pages_, span(), PROT_READ | PROT_WRITE));
      data_ = pages_ + span() - size;
    }
    write(contents);
  }
  operand(const operand&) = delete;
  operand& operator=(const operand&) = delete;
  ~operand() {
    if (kind_ == memory::pageable) munmap(pages_, span() + page);
    if (kind_ == memory::pinned) cudaFreeHost(data_);
    if (kind_ == memory::device || kind_ == memory::managed) cudaFree(data_);
  }

  template <typename T>
  operator T*() const {
    return static_cast<T*>(data_);
  }
  [[nodiscard]] void* at(std::size_t index) const { return static_cast<char*>(data_) + index * width(type); }

  void write(const values& contents) const {
    bytes raw(size);
    store(type, contents, raw.data());
    if (kind_ == memory::device) return CALL(cudaMemcpy(data_, raw.data(), size, cudaMemcpyHostToDevice));
    std::memcpy(data_, raw.data(), size);
  }

  /// Waits for the device, unless the memory is pageable: a call must have filled that before it returned.
  [[nodiscard]] bytes bits() const {
    bytes raw(size);
    if (kind_ != memory::pageable) CALL(cudaDeviceSynchronize());
    if (kind_ == memory::device) CALL(cudaMemcpy(raw.data(), data_, size, cudaMemcpyDeviceToHost));
    if (kind_ != memory::device) std::memcpy(raw.data(), data_, size);
    return raw;
  }

  [[nodiscard]] values read() const { return load(type, bits().data(), size / width(type)); }

  const cudaDataType type;
  const std::size_t size;

 private:
  static constexpr std::size_t page = 65536;
  [[nodiscard]] std::size_t span() const { return (size / page + 1) * page; }

  memory kind_;
  void* data_ = nullptr;
  char* pages_ = nullptr;
};

inline operand scalar(cudaDataType type, value number, memory kind = memory::pageable) {
  return {type, values{number}, kind};
}

inline operand workspace(std::size_t size, memory kind = memory::device) {
  return {CUDA_C_64F, values(size / 16 + 1), kind};
}

inline unsigned hash_of(const void* data, std::size_t size) {
  unsigned hash = 0;
  for (std::size_t i = 0; i < size; ++i) hash = chained(hash, static_cast<const unsigned char*>(data)[i]);
  return hash;
}

inline void print_hash(const char* label, const operand& result) {
  std::printf("  %s, type %d: %08x\n", label, result.type, hash_of(result.bits().data(), result.size));
}

/// The tolerance is relative to the largest value, or to 1.
inline void expect_near(const char* label, const values& actual, const values& expected, double tolerance) {
  double largest = 1;
  for (const value& each : expected) largest = std::max(largest, std::abs(each));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::abs(actual.at(i) - expected[i]) <= tolerance * largest) continue;
    std::printf("FAILED %s: element %zu is %g%+gi, not %g%+gi\n", label, i, actual[i].real(),
                actual[i].imag(), expected[i].real(), expected[i].imag());
    check::failed = true;
    return;
  }
}

/// Checks the result's first elements to its type's precision, and prints a hash of all its bits.
inline void expect_result(const char* label, const operand& result, const values& expected) {
  const std::size_t digits = width(result.type) / (is_complex(result.type) ? 2 : 1);
  expect_near(label, result.read(), expected, digits == 2 ? 5e-3 : digits == 4 ? 1e-4 : 1e-10);
  print_hash(label, result);
}

inline values transposed(int rows, int columns, const values& a) {
  values result(a.size());
  for (int i = 0; i < rows * columns; ++i) result[i % rows * columns + i / rows] = a[i];
  return result;
}

/// The operands of C = alpha A B + beta C, and what C should hold.
struct multiplication {
  static constexpr int m = 16, n = 8, k = 24;

  explicit multiplication(cudaDataType type, int batch = 1, memory kind = memory::device)
      : multiplication(type, type, batch, kind) {}
  multiplication(cudaDataType in, cudaDataType out, int batch, memory kind)
      : a(in, some(batch * m * k, in), kind),
        b(in, some(batch * k * n, in), kind),
        expected(some(batch * m * n, out)),
        c(out, expected, kind),
        ab(product(m, n, k, a.read(), b.read())) {}

  void applied(value alpha, value beta) { expected = combined(alpha, ab, beta, expected); }
  void expect(const char* label, value alpha, value beta) {
    applied(alpha, beta);
    expect_result(label, c, expected);
  }

  operand a, b;
  values expected;
  operand c;
  values ab;
};

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  CALL(cudaStreamCreate(&stream));
  return stream;
}

/// Captures what `queue` puts in the stream, and launches that `times` times.
inline void replay(cudaStream_t stream, int times, const std::function<void()>& queue) {
  cudaGraph_t graph = nullptr;
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  try {
    queue();
  } catch (const failed_call&) {
    cudaStreamEndCapture(stream, &graph);
    throw;
  }
  CALL(cudaStreamEndCapture(stream, &graph));
  std::size_t nodes = 0;
  CALL(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT(nodes > 0);
  cudaGraphExec_t executable = nullptr;
  CALL(cudaGraphInstantiate(&executable, graph, 0));
  for (int i = 0; i < times; ++i) CALL(cudaGraphLaunch(executable, stream));
  CALL(cudaStreamSynchronize(stream));
  CALL(cudaGraphExecDestroy(executable));
  CALL(cudaGraphDestroy(graph));
}

/// A library's object, which its Create function makes from `arguments` and `destroy` ends with the scope.
template <typename T>
class owned {
 public:
  template <typename Status, typename... Parameters, typename Destroy>
  owned(Status (*create)(T*, Parameters...), Destroy* destroy, const auto&... arguments)
      : destroy_([destroy](T object) { return static_cast<int>(destroy(object)); }) {
    CALL(create(&object_, static_cast<Parameters>(arguments)...));
  }
  owned(const owned&) = delete;
  owned& operator=(const owned&) = delete;
  ~owned() { EXPECT_EQ(destroy_(object_), 0); }
  operator T() const { return object_; }

 private:
  T object_{};
  std::function<int(T)> destroy_;
};

/// A refusal's status is printed, so that it must be the same natively.
inline void expect_refused(const char* label, int status) {
  EXPECT(status != 0);
  std::printf("  %s: status %d\n", label, status);
}
