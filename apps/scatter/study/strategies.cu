// The strategies of the memory study.
#include <algorithm>
#include <chrono>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <yoke/elementwise.hpp>

#include "study/kernels.cuh"
#include "transport/engine.hpp"

namespace scatter {
namespace {

using by_hand::table_memory;
using by_hand::word;
constexpr std::size_t rounds = study_job::rounds;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

/// Runs `step`. If there are `times`, it runs alone, and is added to that part.
template <class Step>
void timed(part_times* times, double part_times::* part, const Step& step) {
  if (times == nullptr) return step();
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  step();
  check(cudaDeviceSynchronize());
  times->*part += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Word>
std::uint64_t checksum(const Word* tallies, std::size_t count) {
  std::uint64_t sum = 0;
  for (std::size_t j = 0; j < count; ++j) sum += tallies[j] * (2 * j + 1);
  return sum;
}

enum class transfer : std::uint8_t { on_demand, prefetched, advised, pageable, pinned, overlapped, mapped };

/// An array as the host and the GPU see it, which for managed and mapped memory is the same.
template <class T>
class twin {
 public:
  twin(std::size_t count, transfer how) {
    const std::size_t bytes = count * sizeof(T);
    void* made = nullptr;
    if (how <= transfer::advised) {
      check(cudaMallocManaged(&made, bytes));
      host_ = {made, cudaFree};
    } else if (how == transfer::pageable) {
      host_ = std::shared_ptr<T[]>(new T[count]);
    } else {
      check(cudaHostAlloc(&made, bytes, cudaHostAllocMapped));
      host_ = {made, cudaFreeHost};
    }
    device_ = host_;
    if (how <= transfer::advised || how == transfer::mapped) return;
    check(cudaMalloc(&made, bytes));
    device_ = {made, cudaFree};
  }

  [[nodiscard]] T* host() const { return static_cast<T*>(host_.get()); }
  [[nodiscard]] T* device() const { return static_cast<T*>(device_.get()); }

 private:
  std::shared_ptr<void> host_, device_;
};

/// CUDA 13 names a place with a struct where CUDA 12 had a number.
auto location(int device) {
#if CUDART_VERSION >= 13000
  return cudaMemLocation{device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
                         std::max(device, 0)};
#else
  return device;
#endif
}

void prefetch(const void* data, std::size_t bytes, int device, cudaStream_t stream) {
#if CUDART_VERSION >= 13000
  check(cudaMemPrefetchAsync(data, bytes, location(device), 0, stream));
#else
  check(cudaMemPrefetchAsync(data, bytes, location(device), stream));
#endif
}

std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  return {made, cudaStreamDestroy};
}

class hand_written final : public strategy {
 public:
  hand_written(const study_job& job, transfer how, table_memory where, bool shared_tallies)
      : job_(job),
        how_(how),
        where_(where),
        shared_tallies_(shared_tallies),
        tallies_(rounds * job.tally_words(), how) {
    check(cudaGetDevice(&device_));
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device_));
    for (std::size_t round = 0; round < rounds; ++round) {
      float* const table = tables_.emplace_back(job.built.tables.size(), how).device();
      // With overlap each round has its own stream, so its upload and its last photons hold up no other.
      // There is only one constant memory, though.
      const bool apart = how == transfer::overlapped && where != table_memory::constant;
      streams_.push_back(round == 0 || apart ? make_stream() : streams_[0]);
      if (how == transfer::advised)
        check(cudaMemAdvise(table, table_bytes(), cudaMemAdviseSetReadMostly, location(device_)));
      if (where != table_memory::texture) continue;
      cudaResourceDesc resource{};
      resource.resType = cudaResourceTypeLinear;
      resource.res.linear = {table, cudaCreateChannelDesc<float>(), table_bytes()};
      const cudaTextureDesc sampling{};
      check(cudaCreateTextureObject(&textures_[round], &resource, &sampling, nullptr));
    }
    if (how != transfer::advised) return;
    check(cudaMemAdvise(tallies_.device(), rounds * tally_bytes(), cudaMemAdviseSetPreferredLocation,
                        location(device_)));
  }

  hand_written(const hand_written&) = delete;
  hand_written& operator=(const hand_written&) = delete;
  ~hand_written() override {
    for (const cudaTextureObject_t texture : textures_) {
      if (texture != 0) cudaDestroyTextureObject(texture);
    }
  }

  std::uint64_t run(part_times* times) override {
    for (std::size_t round = 0; round < rounds; ++round) {
      cudaStream_t stream = streams_[round].get();
      if (prefetches() && how_ != transfer::advised) {
        timed(times, &part_times::transfer, [&] {
          prefetch(tables_[round].host(), table_bytes(), cudaCpuDeviceId, spare_.get());
          check(cudaStreamSynchronize(spare_.get()));
        });
      }
      std::memcpy(tables_[round].host(), job_.built.tables.data(), table_bytes());
      timed(times, &part_times::transfer, [&] { upload(round, stream); });
      timed(times, &part_times::kernel, [&] { launch(round, stream); });
      if (how_ == transfer::overlapped)
        timed(times, &part_times::transfer, [&] { download(round, 1, stream); });
    }
    if (how_ != transfer::overlapped)
      timed(times, &part_times::transfer, [&] { download(0, rounds, streams_[0].get()); });
    check(cudaDeviceSynchronize());
    return checksum(tallies_.host(), rounds * job_.tally_words());
  }

 private:
  [[nodiscard]] std::size_t table_bytes() const { return job_.built.tables.size() * sizeof(float); }
  [[nodiscard]] std::size_t tally_bytes() const { return job_.tally_words() * sizeof(word); }
  [[nodiscard]] bool prefetches() const { return how_ == transfer::prefetched || how_ == transfer::advised; }
  [[nodiscard]] bool copies() const { return tallies_.host() != tallies_.device(); }

  void upload(std::size_t round, cudaStream_t stream) {
    const twin<float>& table = tables_[round];
    if (where_ == table_memory::constant) {
      check(cudaMemcpyToSymbolAsync(by_hand::constant_table, table.host(), table_bytes(), 0,
                                    cudaMemcpyHostToDevice, stream));
    } else if (copies()) {
      check(cudaMemcpyAsync(table.device(), table.host(), table_bytes(), cudaMemcpyHostToDevice, stream));
    } else if (prefetches()) {
      prefetch(table.device(), table_bytes(), device_, stream);
      if (round == 0) prefetch(tallies_.device(), rounds * tally_bytes(), device_, stream);
    }
    if (how_ == transfer::overlapped || round == 0) {
      check(cudaMemsetAsync(tallies_.device() + round * job_.tally_words(), 0,
                            (how_ == transfer::overlapped ? 1 : rounds) * tally_bytes(), stream));
    }
  }

  void launch(std::size_t round, cudaStream_t stream) {
    using by_hand::transport_kernel;
    const auto kernel = !shared_tallies_                   ? transport_kernel<table_memory::global, false>
                        : where_ == table_memory::global   ? transport_kernel<table_memory::global, true>
                        : where_ == table_memory::constant ? transport_kernel<table_memory::constant, true>
                        : where_ == table_memory::shared   ? transport_kernel<table_memory::shared, true>
                                                           : transport_kernel<table_memory::texture, true>;
    const model& built = job_.built;
    by_hand::launch arguments{built.scene,
                              built.media[0],
                              built.heights[0],
                              round * job_.photons,
                              job_.photons,
                              tables_[round].device(),
                              textures_[round],
                              tallies_.device() + round * job_.tally_words(),
                              static_cast<unsigned>(job_.tally_words())};
    const auto blocks = std::min<std::uint64_t>(job_.photons / by_hand::threads + 1,
                                                multiprocessors_ * by_hand::resident_blocks);
    void* pointers[] = {&arguments};
    check(cudaLaunchKernel(
        reinterpret_cast<const void*>(kernel), static_cast<unsigned>(blocks), by_hand::threads, pointers,
        (shared_tallies_ ? tally_bytes() : 0) + (where_ == table_memory::shared ? table_bytes() : 0),
        stream));
  }

  void download(std::size_t first, std::size_t count, cudaStream_t stream) {
    const std::size_t at = first * job_.tally_words();
    if (prefetches()) prefetch(tallies_.device() + at, count * tally_bytes(), cudaCpuDeviceId, stream);
    if (!copies()) return;
    check(cudaMemcpyAsync(tallies_.host() + at, tallies_.device() + at, count * tally_bytes(),
                          cudaMemcpyDeviceToHost, stream));
  }

  const study_job& job_;
  transfer how_;
  table_memory where_;
  bool shared_tallies_;
  int device_ = 0, multiprocessors_ = 0;
  twin<word> tallies_;
  std::vector<twin<float>> tables_;
  std::vector<std::shared_ptr<CUstream_st>> streams_;
  std::shared_ptr<CUstream_st> spare_ = make_stream();
  cudaTextureObject_t textures_[rounds] = {};
};

/// The job as a user of the library would write it.
class with_yoke final : public strategy {
 public:
  with_yoke(const study_job& job, yoke::memory_kind kind)
      : job_(job),
        media_(job.built.media),
        heights_(job.built.heights),
        tallies_(rounds * job.tally_words(), 0, kind) {
    for (std::size_t round = 0; round < rounds; ++round)
      tables_.emplace_back(job.built.tables.size(), 0.0F, kind);
  }

  std::uint64_t run(part_times* times) override {
    yoke::fill(yoke::gpu, tallies_, std::uint64_t{0});
    for (std::size_t round = 0; round < rounds; ++round) {
      std::memcpy(tables_[round].write().data(), job_.built.tables.data(),
                  job_.built.tables.size() * sizeof(float));
      // The call would upload the table by itself.
      if (times != nullptr)
        timed(times, &part_times::transfer,
              [&] { static_cast<void>(tables_[round].read(yoke::gpu, nullptr)); });
      const auto own = tallies_.subspan(round * job_.tally_words(), job_.tally_words());
      timed(times, &part_times::kernel, [&] {
        follow(yoke::gpu, job_.built.scene, round * job_.photons, job_.photons,
               {media_.subspan(0), heights_.subspan(0), tables_[round].subspan(0),
                own.subspan(0, total_words), own.subspan(total_words), own.subspan(0, 0)});
      });
    }
    if (times != nullptr) timed(times, &part_times::transfer, [&] { static_cast<void>(tallies_.read()); });
    return checksum(tallies_.read().data(), tallies_.size());
  }

 private:
  const study_job& job_;
  yoke::vector<medium> media_;
  yoke::vector<float> heights_;
  yoke::vector<std::uint64_t> tallies_;
  std::vector<yoke::vector<float>> tables_;
};

}  // namespace

std::vector<contender> contenders() {
  constexpr std::size_t any_size = ~std::size_t{0};
  const auto hand = [](const char* name, transfer how, table_memory where = table_memory::global,
                       bool shared = true) {
    const bool small = where == table_memory::constant || where == table_memory::shared;
    return contender{name, true, small ? by_hand::small_table_bytes : any_size, [=](const study_job& job) {
                       return std::make_unique<hand_written>(job, how, where, shared);
                     }};
  };
  const auto library = [](const char* name, yoke::memory_kind kind) {
    return contender{name, false, any_size,
                     [=](const study_job& job) { return std::make_unique<with_yoke>(job, kind); }};
  };
  return {hand("managed, on demand", transfer::on_demand),
          hand("managed, prefetched", transfer::prefetched),
          hand("managed, with advice", transfer::advised),
          hand("pageable copies", transfer::pageable),
          hand("pinned copies", transfer::pinned),
          hand("pinned, overlapped", transfer::overlapped),
          hand("mapped host memory", transfer::mapped),
          hand("overlapped, constant table", transfer::overlapped, table_memory::constant),
          hand("overlapped, shared table", transfer::overlapped, table_memory::shared),
          hand("overlapped, texture table", transfer::overlapped, table_memory::texture),
          hand("overlapped, global tallies", transfer::overlapped, table_memory::global, false),
          library("Yoke's default", yoke::memory_kind::copies),
          library("Yoke, prefetched vectors", yoke::memory_kind::prefetched)};
}

}  // namespace scatter
