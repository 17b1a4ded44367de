#include "client/copy.hpp"

#include <algorithm>
#include <cstring>

#include "client/addresses.hpp"
#include "client/capture.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/kept_uploads.hpp"
#include "client/memory.hpp"
#include "client/streams.hpp"

namespace yoke::remote {
namespace {

/// One end of a copy, as a server can reach it.
struct place {
  enum class kind : std::uint8_t { pageable, pinned, gpu };

  kind is = kind::pageable;
  box_end box;                  ///< With the GPU's address, unless it is pageable.
  std::byte* memory = nullptr;  ///< With this process's, unless it is the GPU's alone.
  gpu_server* host = nullptr;
  device* gpu = nullptr;
  bool unlisted = false;  ///< Only the server knows whether it is device memory.

  [[nodiscard]] bool on_gpu() const { return is == kind::gpu; }
  [[nodiscard]] bool is_shared() const { return on_gpu() && memory != nullptr; }

  void share() {
    if (is == kind::pinned) host->pinned.expose(box.address);
    is = kind::gpu;
  }
};

place locate(const box_end& end, const box_size& size, side said, gpu_server& user) {
  if (end.array != 0) return {place::kind::gpu, end, nullptr, &server_of(end.array)};
  require(end.address != 0);
  require(size.height == 1 || end.pitch >= size.width,
          entered_runtime() ? int{cudaErrorInvalidPitchValue} : 1);
  auto* const pointer = std::bit_cast<std::byte*>(end.address);
  const std::optional<allocation> found = allocation_at(end.address);
  if (!found) {
    require(!is_reserved(end.address));
    return said == side::device ? place{place::kind::gpu, end, nullptr, &user, nullptr, true}
                                : place{place::kind::pageable, end, pointer};
  }
  const std::uint64_t offset = end.address - found->start;
  const std::uint64_t reach = size.reach(end);
  const bool whole = found->range().holds(end.address, reach);
  require(whole || found->kind == memory_kind::mapped);
  place at{place::kind::gpu,  end,        found->on_host == nullptr ? nullptr : found->on_host + offset,
           &found->gpu->host, found->gpu, !whole};
  at.box.address = found->on_gpu + offset;
  if (found->is_pinned() && at.host != &user) return {place::kind::pageable, end, at.memory};
  if (found->is_pinned() && !user.pinned.is_shared(at.box.address)) at.is = place::kind::pinned;
  return at;
}

box_end packed(const box_size& size) { return {.pitch = size.width, .rows = size.height}; }

void copy_rows(std::byte* to, const box_end& to_box, const std::byte* from, const box_end& from_box,
               const box_size& size) {
  for (std::uint64_t z = 0; z < size.depth; ++z) {
    for (std::uint64_t y = 0; y < size.height; ++y)
      std::memmove(to + (z * to_box.rows + y) * to_box.pitch, from + (z * from_box.rows + y) * from_box.pitch,
                   size.width);
  }
}

place moved(place from, std::uint64_t y, std::uint64_t z) {
  const std::uint64_t offset = (z * from.box.rows + y) * from.box.pitch;
  from.box.y += y;
  from.box.z += z;
  from.box.address += offset;
  if (from.memory != nullptr) from.memory += offset;
  return from;
}

/// Cuts a copy into parts that are contiguous at both ends, or small enough to pack.
template <class F>
void for_each_slab(const place& to, const place& from, const box_size& size, F copy_slab) {
  if ((size.contiguous(to.box) && size.contiguous(from.box)) || size.bytes() <= most_packed_bytes)
    return copy_slab(to, from, size);
  const std::uint64_t rows = std::max<std::uint64_t>(1, most_packed_bytes / size.width);
  const std::uint64_t layers = std::max<std::uint64_t>(1, rows / size.height);
  for (std::uint64_t z = 0; z < size.depth; z += layers) {
    for (std::uint64_t y = 0; y < size.height; y += rows)
      copy_slab(moved(to, y, z), moved(from, y, z),
                box_size{size.width, std::min(rows, size.height - y), std::min(layers, size.depth - z)});
  }
}

/// The client cannot check every limit of a copy that is not contiguous, so each such shape waits once.
template <class F>
void send_checked(const place& to, const place& from, const box_size& size, F send) {
  const insisting unsure(to.unlisted || from.unlisted);
  if (size.contiguous(to.box) && size.contiguous(from.box)) return send();
  box_copy shape{to.box, from.box, size};
  shape.to.address %= 16;
  shape.from.address %= 16;
  wait_unless_accepted(key_of(null_pointer, shape), send);
}

void copy_on_gpu(const place& to, const place& from, const box_size& size, stream& in) {
  if (to.is_shared() || from.is_shared()) in.host().pinned.push();
  send_checked(to, from, size, [&] { server::copy({to.box, from.box, size}, in.handle()); });
  in.note_work();
}

void upload(const place& whole_to, const place& whole_from, const box_size& whole, stream& in,
            bool blocking) {
  // The server waits for the stream before a large upload, as CUDA does for pageable memory.
  if ((blocking || whole.bytes() >= least_striped_bytes) && !may_wait_later(in.host())) drain(in);
  if (whole_to.is_shared()) in.host().pinned.push();
  for_each_slab(whole_to, whole_from, whole, [&](const place& to, const place& from, const box_size& size) {
    std::vector<std::byte> rows(size.contiguous(from.box) ? 0 : size.bytes());
    if (!rows.empty()) copy_rows(rows.data(), packed(size), from.memory, from.box, size);
    const std::span data(rows.empty() ? from.memory : rows.data(), size.bytes());
    send_checked(to, from, size, [&] {
      if (!size.contiguous(to.box) || !is_worth_keeping(data.size()))
        return server::upload(to.box, size, {data.data(), data.size(), true}, in.handle(), blocking ? 1 : 0);
      upload_and_keep(to.box.address, data, in, blocking);
    });
  });
  in.note_work(!blocking);
}

void download(const place& whole_to, const place& whole_from, const box_size& whole, stream& in) {
  const std::uint64_t queued = in.owner.queued;
  in.host().pinned.push();
  for_each_slab(whole_to, whole_from, whole, [&](const place& to, const place& from, const box_size& size) {
    std::vector<std::byte> rows(size.contiguous(to.box) ? 0 : size.bytes());
    server::download({rows.empty() ? to.memory : rows.data(), size.bytes()}, from.box, size, in.handle());
    if (!rows.empty()) copy_rows(to.memory, to.box, rows.data(), packed(size), size);
  });
  raise_to(in.done, queued);
}

/// False if it cannot be queued as a range that lands later.
bool queue_download(const place& to, const place& from, const box_size& size, stream& in) {
  mirror& pinned = in.host().pinned;
  const auto number = size.contiguous(to.box) ? pinned.expect(to.box.address, size.bytes()) : std::nullopt;
  if (!number) return false;
  if (const int status = status_of([&] {
        copy_on_gpu(to, from, size, in);
        server::land_later(*number, to.box.address, size.bytes(), in.handle());
      })) {
    pinned.cancel(*number);
    throw status_error(status);
  }
  return true;
}

std::shared_ptr<stream> stream_for(const place& at, const std::shared_ptr<stream>& given) {
  if (at.host == &given->host()) return given;
  const auto on_host = [&](const device& each) { return &each.host == at.host; };
  device& gpu = at.gpu != nullptr ? *at.gpu : *std::ranges::find_if(devices(), on_host);
  return find_stream(CU_STREAM_LEGACY, &primary_context(gpu));
}

/// Memory on a server other than the stream's goes through this process, once the stream has come that far.
void copy_through_here(const place& whole_to, const place& whole_from, const box_size& whole,
                       const std::shared_ptr<stream>& in) {
  drain(*in);
  const auto copy_piece = [&](const place& to, const place& from, const box_size& size) {
    std::vector<std::byte> between(to.on_gpu() && from.on_gpu() ? size.bytes() : 0);
    const place here{place::kind::pageable, packed(size), between.data()};
    if (from.on_gpu()) {
      const std::shared_ptr<stream> source = stream_for(from, in);
      const aimed at(source->owner);
      download(to.on_gpu() ? here : to, from, size, *source);
    }
    if (!to.on_gpu()) return;
    const std::shared_ptr<stream> target = stream_for(to, in);
    const aimed at(target->owner);
    const insisting until_done;
    upload(to, from.on_gpu() ? here : from, size, *target, true);
    if (to.is_shared()) synchronize(*target);
  };
  if (!whole.contiguous(whole_to.box) || !whole.contiguous(whole_from.box))
    return for_each_slab(whole_to, whole_from, whole, copy_piece);
  place to = whole_to;
  place from = whole_from;
  to.box.pitch = from.box.pitch = most_packed_bytes;
  for (std::uint64_t done = 0; done < whole.bytes(); done += most_packed_bytes) {
    const std::uint64_t piece = done / most_packed_bytes;
    copy_piece(moved(to, piece, 0), moved(from, piece, 0),
               {std::min<std::uint64_t>(most_packed_bytes, whole.bytes() - done)});
  }
}

box_end reachable(const box_end& end, const box_size& size, side said, context& user, bool written) {
  place at = locate(end, size, said, user.gpu.host);
  if (at.is == place::kind::pageable) {
    at.box.address = borrow(at.memory, size.reach(end), user, written);
  } else if (at.host != &user.gpu.host) {
    refuse("this cannot reach memory on another server");
  } else {
    at.share();
  }
  return at.box;
}

}  // namespace

box_copy for_graph(const copy_order& order, context& user) {
  const box_end from = reachable(order.from, order.size, order.from_side, user, false);
  return {reachable(order.to, order.size, order.to_side, user, true), from, order.size};
}

std::uint64_t for_graph(const box_end& end, const box_size& size, context& user) {
  return reachable(end, size, side::device, user, true).address;
}

void copy(const copy_order& order, queueing when) {
  const std::shared_ptr<stream> in = find_stream(when.stream);
  const box_size& size = order.size;
  if (size.bytes() == 0) return;
  gpu_server& host = in->host();
  const aimed at(*in);
  if (is_capturing(*in)) {
    require(!when.blocking, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return server::copy(for_graph(order, in->owner), in->handle());
  }

  place to = locate(order.to, size, order.to_side, host);
  place from = locate(order.from, size, order.from_side, host);
  if (!to.on_gpu() && !from.on_gpu()) {
    drain(*in);
    return copy_rows(to.memory, to.box, from.memory, from.box, size);
  }
  // A blocking copy is in order with the work of each device that it touches.
  bool elsewhere = false;
  for (const place& end : {to, from}) {
    if (!when.blocking || !end.on_gpu() || end.gpu == nullptr || end.gpu == &in->owner.gpu) continue;
    elsewhere = true;
    for (context* each : contexts_on(*end.host)) {
      if (&each->gpu == end.gpu) synchronize(*each);
    }
  }
  if ((to.on_gpu() && to.host != &host) || (from.on_gpu() && from.host != &host))
    return copy_through_here(to, from, size, in);

  if (!when.blocking && to.is == place::kind::pinned) {
    if (queue_download(to, from, size, *in)) return;
    // Waiting is the simpler way, but a host function in the stream could be waiting for this thread.
    if (host.callbacks != 0) to.share();
  }
  if (!when.blocking && from.is == place::kind::pinned) {
    // A host function may yet fill it.
    if (host.callbacks != 0) from.share();
    if (!from.on_gpu()) host.pinned.fill(from.box.address, size.reach(from.box));
    return copy_on_gpu(to, from, size, *in);
  }

  if (!to.on_gpu()) return download(to, from, size, *in);
  from.on_gpu() ? copy_on_gpu(to, from, size, *in) : upload(to, from, size, *in, when.blocking);
  if (when.blocking && (elsewhere || to.is_shared() || from.is_shared())) synchronize(*in);
}

void set(const box_end& end, const box_size& size, unsigned value, unsigned element, queueing when) {
  const std::shared_ptr<stream> given = find_stream(when.stream);
  if (size.bytes() == 0) return;
  require(end.address % element == 0 && end.pitch % element == 0);
  const std::optional<allocation> found = allocation_at(end.address);
  place to = locate(end, size, side::device, found ? found->gpu->host : given->host());
  to.share();
  const std::shared_ptr<stream> in = stream_for(to, given);
  if (in != given) drain(*given);
  const aimed at(in->owner);
  const insisting unsure(to.unlisted);
  server::set(to.box, size, value, element, in->handle());
  if (in != given || (when.blocking && to.is_shared())) synchronize(*in);
}

}  // namespace yoke::remote
