// Allocating, copying and setting device memory.
#pragma once

#include <sys/mman.h>

#include <cstdint>

#include "support.cuh"

CASE(copies_of_every_size, anywhere) {
  constexpr std::size_t most = 20 * mebibyte + 5;
  const bytes source = random_bytes(most + 8, 1);
  auto* first = on_device<unsigned char>(most + 8);
  auto* second = on_device<unsigned char>(most + 8);
  auto* locked = pinned<unsigned char>(most + 8);
  bytes back(most + 8);
  const std::size_t sizes[] = {0, 1, 7, 4096, 65'537, mebibyte - 1, mebibyte, 3 * mebibyte + 1, most};
  std::size_t turn = 0;
  for (const std::size_t size : sizes) {
    for (unsigned char* landing : {back.data(), locked}) {
      const std::size_t shift = ++turn % 7;
      std::memset(landing, 0xee, size + 2);
      OK(cudaMemcpy(first + 3, source.data() + shift, size, cudaMemcpyHostToDevice));
      OK(cudaMemcpy(second + shift, first + 3, size, cudaMemcpyDeviceToDevice));
      OK(cudaMemcpy(landing + 1, second + shift, size, cudaMemcpyDefault));
      EXPECT(std::memcmp(landing + 1, source.data() + shift, size) == 0);
      EXPECT(landing[0] == 0xee && landing[size + 1] == 0xee);
    }
  }
  OK(cudaMemcpy(first, locked + 1, most, cudaMemcpyDefault));
  OK(cudaMemcpy(back.data(), locked + 1, most, cudaMemcpyHostToHost));
  EXPECT(std::memcmp(download(first, most).data(), back.data(), most) == 0);
}

CASE(random_copies_match_a_model, anywhere) {
  constexpr std::size_t size = 300'000;
  auto* data = on_device<unsigned char>(2 * size);
  const bytes source = random_bytes(size, 2);
  bytes model(2 * size);
  random_numbers random{3};
  for (int step = 0; step < 600; ++step) {
    const std::size_t n = random.below(step % 8 == 0 ? size : 300) + 1;
    const std::size_t to = random.below(size - n + 1);
    const std::size_t from = random.below(size - n + 1);
    switch (random.below(5)) {
      case 0:
        OK(cudaMemsetAsync(data + to, step, n));
        std::memset(&model[to], step, n);
        break;
      case 1:
        OK(cudaMemcpyAsync(data + size + to, &source[from], n, cudaMemcpyHostToDevice));
        std::memcpy(&model[size + to], &source[from], n);
        break;
      case 2:
        OK(cudaMemcpyAsync(data + to, data + size + from, n, cudaMemcpyDeviceToDevice));
        std::memcpy(&model[to], &model[size + from], n);
        break;
      case 3:
        set_even_bytes<<<2, 8>>>(data + size + to, n, static_cast<unsigned char>(step));
        for (std::size_t i = 0; i < n / 2; ++i) model[size + to + 2 * i] = static_cast<unsigned char>(step);
        break;
      default:
        EXPECT(std::memcmp(download(data + from, n).data(), &model[from], n) == 0);
    }
  }
  EXPECT(download(data, 2 * size) == model);
}

CASE(pageable_upload_is_read_at_the_call, anywhere) {
  cudaStream_t stream = new_stream();
  for (const std::size_t n : {std::size_t{16}, mebibyte}) {
    unsigned* data = on_device(n);
    words source(n);
    count_from(source.data(), n, 5);
    delay<<<1, 1, 0, stream>>>(head_start);
    OK(cudaMemcpyAsync(data, source.data(), n * 4, cudaMemcpyHostToDevice, stream));
    source.assign(n, 0);
    OK(cudaStreamSynchronize(stream));
    EXPECT(device_counts_from(data, n, 5));
  }
}

CASE(copies_2d, anywhere) {
  constexpr std::size_t width = 301, height = 57, host_pitch = 333;
  unsigned char* data = nullptr;
  std::size_t pitch = 0;
  OK(cudaMallocPitch(&data, &pitch, width, height));
  EXPECT_EQ(pitch, 512);
  const bytes source = random_bytes(host_pitch * height, 4);
  OK(cudaMemcpy2D(data, pitch, source.data(), host_pitch, width, height, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(data + 2 * pitch + 10, pitch, 9, 20, 3));
  bytes expected(source.size(), 0xee);
  for (std::size_t y = 0; y < height; ++y)
    std::memcpy(&expected[y * host_pitch], &source[y * host_pitch], width);
  for (std::size_t y = 2; y < 5; ++y) std::memset(&expected[y * host_pitch + 10], 9, 20);

  // The bytes between the host's rows are not the copy's to write.
  bytes pageable(source.size());
  for (unsigned char* back : {pageable.data(), pinned<unsigned char>(source.size())}) {
    std::memset(back, 0xee, source.size());
    OK(cudaMemcpy2DAsync(back, host_pitch, data, pitch, width, height, cudaMemcpyDeviceToHost));
    OK(cudaDeviceSynchronize());
    EXPECT(std::memcmp(back, expected.data(), expected.size()) == 0);
  }
  EXPECT_EQ(cudaMemcpy2D(data, pitch, source.data(), width - 1, width, height, cudaMemcpyHostToDevice),
            cudaErrorInvalidPitchValue);
}

CASE(copies_3d, anywhere) {
  constexpr std::size_t side = 20;
  cudaPitchedPtr volume{};
  OK(cudaMalloc3D(&volume, {side, side, side}));
  OK(cudaMemset3D(volume, 7, {side, side, side}));
  bytes source = random_bytes(side * side * side, 5);
  cudaMemcpy3DParms up{};
  up.srcPtr = {source.data(), side, side, side};
  up.srcPos = {1, 2, 3};
  up.dstPtr = volume;
  up.dstPos = {6, 5, 4};
  up.extent = {11, 9, 7};
  up.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3DAsync(&up));

  bytes back(source.size());
  cudaMemcpy3DParms down{};
  down.srcPtr = volume;
  down.dstPtr = {back.data(), side, side, side};
  down.extent = {side, side, side};
  down.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&down));
  bytes expected(source.size(), 7);
  for (std::size_t z = 0; z < 7; ++z) {
    for (std::size_t y = 0; y < 9; ++y) {
      std::memcpy(&expected[((z + 4) * side + y + 5) * side + 6],
                  &source[((z + 3) * side + y + 2) * side + 1], 11);
    }
  }
  EXPECT(back == expected);
}

CASE(allocations_keep_their_contents, anywhere) {
  struct block {
    unsigned* data;
    std::size_t n;
    unsigned first;
  };
  std::vector<block> blocks(24);
  random_numbers random{6};
  for (unsigned step = 0; step < 300; ++step) {
    block& slot = blocks[random.below(blocks.size())];
    if (slot.data != nullptr) EXPECT(device_counts_from(slot.data, slot.n, slot.first));
    OK(cudaFree(slot.data));
    slot = {nullptr, random.below(step % 20 == 0 ? mebibyte : 3000) + 1, step << 20};
    OK(cudaMalloc(&slot.data, slot.n * 4));
    EXPECT(reinterpret_cast<std::uintptr_t>(slot.data) % 256 == 0);
    fill<<<2, 32>>>(slot.data, slot.n, slot.first);
  }
  void* nothing = &random;
  OK(cudaMalloc(&nothing, 0));
  EXPECT(nothing == nullptr);
}

CASE(free_waits_for_the_memorys_users, anywhere) {
  cudaStream_t slow = new_stream();
  cudaStream_t quick = new_stream();
  for (const std::size_t n : {std::size_t{1024}, mebibyte}) {
    unsigned* data = on_device(n);
    delay<<<1, 1, 0, slow>>>(head_start);
    fill<<<2, 32, 0, slow>>>(data, n, 1);
    OK(cudaFree(data));
    OK(cudaMalloc(&data, n * 4));
    fill<<<2, 32, 0, quick>>>(data, n, 2);
    OK(cudaDeviceSynchronize());
    EXPECT(device_counts_from(data, n, 2));
  }
}

CASE(stream_ordered_allocation, anywhere) {
  constexpr std::size_t n = 5000;
  cudaStream_t streams[] = {new_stream(), new_stream()};
  unsigned* results = on_device(8 * n);
  for (unsigned i = 0; i < 8; ++i) {
    cudaStream_t stream = streams[i % 2];
    unsigned* scratch = nullptr;
    OK(cudaMallocAsync(&scratch, n * 4, stream));
    fill<<<2, 32, 0, stream>>>(scratch, n, i * n);
    if (i % 2 == 0) delay<<<1, 1, 0, stream>>>(head_start / 3);
    copy<<<2, 32, 0, stream>>>(results + i * n, scratch, n);
    OK(cudaFreeAsync(scratch, stream));
  }
  OK(cudaDeviceSynchronize());
  EXPECT(device_counts_from(results, 8 * n, 0));
}

CASE(memory_pools, on_gpu) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool = nullptr;
  OK(cudaMemPoolCreate(&pool, &properties));
  std::uint64_t amount = 64 * mebibyte;
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &amount));
  unsigned* data = nullptr;
  OK(cudaMallocFromPoolAsync(&data, mebibyte, pool, nullptr));
  fill<<<2, 32>>>(data, 1000, 3);
  EXPECT(device_counts_from(data, 1000, 3));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &amount));
  EXPECT_EQ(amount, mebibyte);
  OK(cudaFreeAsync(data, nullptr));
  OK(cudaDeviceSynchronize());
  OK(cudaMemPoolTrimTo(pool, 0));
  OK(cudaMemPoolDestroy(pool));
}

CASE(pointers_are_never_ambiguous, anywhere) {
  const auto facts_of = [](const void* pointer) {
    cudaPointerAttributes facts{};
    OK(cudaPointerGetAttributes(&facts, pointer));
    return facts;
  };
  unsigned* data = on_device(4096);
  unsigned* locked = pinned(4096);
  EXPECT_EQ(facts_of(data + 5).type, cudaMemoryTypeDevice);
  EXPECT(facts_of(data + 5).devicePointer == data + 5 && facts_of(data).hostPointer == nullptr);
  EXPECT_EQ(facts_of(locked + 5).type, cudaMemoryTypeHost);
  EXPECT(facts_of(locked + 5).hostPointer == locked + 5);
  EXPECT_EQ(facts_of(managed(16) + 5).type, cudaMemoryTypeManaged);
  EXPECT_EQ(facts_of(&facts_of).type, cudaMemoryTypeUnregistered);

  // No host memory can come to lie at a device address.
  const std::size_t page = getpagesize();
  void* start = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(data) / page * page);
  EXPECT(mmap(start, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != start);
}

// To more places than the client remembers, with the GPU writing there in between.
CASE(repeated_uploads, anywhere) {
  constexpr unsigned n = 3000;
  std::vector<unsigned*> places(70);
  for (unsigned*& place : places) place = on_device(n);
  std::vector<unsigned> host(n);
  for (unsigned step = 0; step < 400; ++step) {
    unsigned* place = places[step < 200 ? step % 3 : step % places.size()];
    const unsigned size = step % 31 == 0 ? n - 1 : n;
    if (step % 7 == 0) ++host[step * 997 % n];
    OK(cudaMemcpy(place, host.data(), size * 4, cudaMemcpyHostToDevice));
    EXPECT(download(place, size) == std::vector(host.begin(), host.begin() + size));
    add<<<2, 32>>>(place, n, 1);
  }
}
