// Device memory, given out here from chunks that the server has mapped, so that most allocations cost no
// round trip.
#pragma once

#include <map>
#include <mutex>

#include "client/free_list.hpp"
#include "client/streams.hpp"

namespace yoke::remote {

class heap {
 public:
  /// A managed heap's chunks have pages in this process too.
  heap(device& gpu, bool managed) : gpu_(gpu), managed_(managed) {}

  /// For work in `in`, if given, which may then reuse what was freed in it. Throws if the GPU is full.
  std::uint64_t take(std::size_t size, const std::shared_ptr<stream>& in = nullptr);
  /// No work may use it any more.
  void give(address_range block);
  /// Work queued in `after` so far may still use it.
  void give(address_range block, const std::shared_ptr<stream>& after);

  /// Returns the unused chunks to the server.
  void trim();

 private:
  struct chunk {
    std::uint64_t size;
    std::uint64_t used = 0;
  };
  struct freed_in_stream {
    free_list blocks;
    std::uint64_t work = 0;
  };

  std::optional<std::uint64_t> take_free(std::size_t size, const std::shared_ptr<stream>& in);
  bool grow(std::size_t size);
  void make_free(address_range blocks);
  void collect_finished();
  void release_spare(std::uint64_t keep);
  void trim_when_idle();

  device& gpu_;
  const bool managed_;
  std::mutex mutex_;
  free_list free_;
  std::map<std::uint64_t, chunk> chunks_;
  std::map<std::shared_ptr<stream>, freed_in_stream> in_streams_;
  std::uint64_t held_ = 0;
  std::uint64_t spare_ = 0;  ///< In unused chunks.
  std::uint64_t uses_ = 0;
  bool watched_ = false;
};

heap& heap_of(device& gpu, bool managed = false);

/// Both the plain one and the managed one.
void trim_heaps(device& gpu);

}  // namespace yoke::remote
