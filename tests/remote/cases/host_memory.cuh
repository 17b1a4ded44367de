// Pinned, mapped and managed memory, which the client and the server each hold a copy of.
#pragma once

#include <sys/mman.h>

#include "support.cuh"

constexpr std::size_t some_words = 70'001;
constexpr std::size_t some_bytes = some_words * sizeof(unsigned);

// Data that seems to point into pinned memory makes every later wait compare it.
CASE(two_small_integers_do_not_look_like_a_pinned_address, remote) {
  EXPECT(static_cast<std::int32_t>(reinterpret_cast<std::uintptr_t>(pinned(some_words))) < -1'000'000'000);
}

CASE(pinned_upload_reads_an_earlier_download, anywhere) {
  unsigned* from = on_device(some_words);
  unsigned* to = on_device(some_words);
  unsigned* relay = pinned(some_words);
  cudaStream_t stream = new_stream();
  for (cudaStream_t uploader : {stream, new_stream()}) {
    const unsigned first = uploader == stream ? 1 : 2;
    delay<<<1, 1, 0, stream>>>(head_start);
    fill<<<2, 32, 0, stream>>>(from, some_words, first);
    OK(cudaMemcpyAsync(relay, from, some_bytes, cudaMemcpyDeviceToHost, stream));
    OK(cudaStreamWaitEvent(uploader, recorded(stream)));
    OK(cudaMemcpyAsync(to, relay, some_bytes, cudaMemcpyHostToDevice, uploader));
    OK(cudaStreamSynchronize(uploader));
    EXPECT(device_counts_from(to, some_words, first));
    EXPECT(counts_from(relay, some_words, first));
  }
}

CASE(pinned_upload_reads_a_partial_download, anywhere) {
  unsigned* middle = on_device(100);
  unsigned* to = on_device(some_words);
  unsigned* relay = pinned(some_words);
  count_from(relay, some_words, 0);
  std::memset(relay + 5001, 0, 400);
  delay<<<1, 1>>>(head_start);
  fill<<<1, 32>>>(middle, 100, 5001);
  OK(cudaMemcpyAsync(relay + 5001, middle, 400, cudaMemcpyDeviceToHost));
  OK(cudaMemcpyAsync(to, relay, some_bytes, cudaMemcpyHostToDevice));
  EXPECT(device_counts_from(to, some_words, 0));
}

CASE(pinned_upload_reads_what_a_callback_wrote, anywhere) {
  unsigned* data = on_device(3 * some_words);
  unsigned* buffer = pinned(some_words);
  cudaStream_t stream = new_stream();
  unsigned next = 0;
  auto refill = [&] { count_from(buffer, some_words, some_words * next++); };
  delay<<<1, 1, 0, stream>>>(head_start);
  for (std::size_t i = 0; i < 3; ++i) {
    on_host(stream, refill);
    OK(cudaMemcpyAsync(data + i * some_words, buffer, some_bytes, cudaMemcpyHostToDevice, stream));
  }
  OK(cudaStreamSynchronize(stream));
  EXPECT(device_counts_from(data, 3 * some_words, 0));
}

CASE(pinned_buffer_is_reused_after_each_wait, anywhere) {
  unsigned* data = on_device(4 * some_words);
  unsigned* buffer = pinned(some_words);
  cudaStream_t stream = new_stream(cudaStreamDefault);
  for (unsigned i = 0; i < 4; ++i) {
    count_from(buffer, some_words, i * some_words);
    delay<<<1, 1, 0, stream>>>(head_start / 3);
    if (i % 2 == 0) {
      OK(cudaMemcpy(data + i * some_words, buffer, some_bytes, cudaMemcpyHostToDevice));
    } else {
      OK(cudaMemcpyAsync(data + i * some_words, buffer, some_bytes, cudaMemcpyHostToDevice, stream));
      OK(cudaEventSynchronize(recorded(stream)));
    }
  }
  EXPECT(device_counts_from(data, 4 * some_words, 0));
}

CASE(graph_reads_pinned_memory_at_each_launch, anywhere) {
  unsigned* data = on_device(some_words);
  unsigned* in = pinned(some_words);
  unsigned* out = pinned(some_words);
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    OK(cudaMemcpyAsync(data, in, some_bytes, cudaMemcpyHostToDevice, stream));
    add<<<2, 32, 0, stream>>>(data, some_words, 7);
    OK(cudaMemcpyAsync(out, data, some_bytes, cudaMemcpyDeviceToHost, stream));
  });
  for (unsigned first = 100; first <= 300; first += 100) {
    count_from(in, some_words, first);
    OK(cudaGraphLaunch(graph, stream));
    OK(cudaStreamSynchronize(stream));
    EXPECT(counts_from(out, some_words, first + 7));
  }
}

CASE(download_lands_before_any_wait_returns, anywhere) {
  unsigned* data = on_device(some_words);
  unsigned* landing = pinned(some_words);
  cudaStream_t stream = new_stream(cudaStreamDefault);
  unsigned first = 0;
  const auto lands_by = [&](const auto& wait) {
    delay<<<1, 1, 0, stream>>>(head_start / 3);
    fill<<<2, 32, 0, stream>>>(data, some_words, ++first);
    OK(cudaMemcpyAsync(landing, data, some_bytes, cudaMemcpyDeviceToHost, stream));
    wait();
    return counts_from(landing, some_words, first);
  };
  EXPECT(lands_by([&] { OK(cudaStreamSynchronize(stream)); }));
  EXPECT(lands_by([&] { OK(cudaDeviceSynchronize()); }));
  EXPECT(lands_by([&] { OK(cudaEventSynchronize(recorded(stream))); }));
  EXPECT(lands_by([&] { wait_until([&] { return cudaStreamQuery(stream) == cudaSuccess; }); }));
  EXPECT(lands_by(
      [&] { wait_until([event = recorded(stream)] { return cudaEventQuery(event) == cudaSuccess; }); }));
  EXPECT(lands_by([&] { value_at(data); }));
  EXPECT(lands_by([&] {
    cudaStream_t other = new_stream();
    OK(cudaStreamWaitEvent(other, recorded(stream)));
    OK(cudaStreamSynchronize(other));
  }));
  bool seen = false;
  auto look = [&] { seen = counts_from(landing, some_words, first); };
  lands_by([&] {
    on_host(stream, look);
    OK(cudaStreamSynchronize(stream));
  });
  EXPECT(seen);

  // It lands once: what the program writes afterwards stays.
  landing[0] = 0;
  fill<<<2, 32, 0, stream>>>(data, some_words, 99);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(landing[0], 0);
}

CASE(free_waits_for_a_download, anywhere) {
  unsigned* data = on_device(some_words);
  unsigned* landing = pinned(some_words);
  cudaStream_t stream = new_stream();
  delay<<<1, 1, 0, stream>>>(head_start);
  fill<<<2, 32, 0, stream>>>(data, some_words, 1);
  OK(cudaMemcpyAsync(landing, data, some_bytes, cudaMemcpyDeviceToHost, stream));
  OK(cudaFree(data));
  EXPECT(counts_from(landing, some_words, 1));
  OK(cudaFreeHost(landing));
}

CASE(registered_memory, anywhere) {
  words storage(some_words + 6, 0xeeee);
  unsigned* part = storage.data() + 3;
  count_from(part, some_words, 1);
  unsigned* data = on_device(some_words);
  OK(cudaHostRegister(part, some_bytes, cudaHostRegisterMapped));
  EXPECT_EQ(cudaHostRegister(part, some_bytes, 0), cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaMemcpyAsync(data, part, some_bytes, cudaMemcpyHostToDevice));
  add<<<2, 32>>>(data, some_words, 10);
  OK(cudaMemcpyAsync(part, data, some_bytes, cudaMemcpyDeviceToHost));
  unsigned* mapped = nullptr;
  OK(cudaHostGetDevicePointer(&mapped, part, 0));
  add<<<2, 32>>>(mapped, some_words, 100);
  storage.front() = storage.back() = 0xdddd;
  OK(cudaDeviceSynchronize());
  OK(cudaHostUnregister(part));
  EXPECT(counts_from(part, some_words, 111));
  EXPECT(storage.front() == 0xdddd && storage.back() == 0xdddd);
  EXPECT_EQ(cudaHostUnregister(part), cudaErrorHostMemoryNotRegistered);
}

/// Runs `test` on each kind of memory that kernels and the CPU reach at the same address.
inline void on_shared_memory(std::size_t n, const auto& test) {
  for (const unsigned flags : {cudaHostAllocMapped, cudaHostAllocDefault}) {
    std::printf("pinned with flags %u\n", flags);
    unsigned* data = pinned(n, flags);
    test(data);
    OK(cudaFreeHost(data));
  }
  std::puts("managed");
  unsigned* data = managed(n);
  test(data);
  OK(cudaFree(data));
}

CASE(shared_memory_is_coherent_at_launches_and_waits, anywhere) {
  cudaStream_t stream = new_stream();
  on_shared_memory(some_words, [&](unsigned* data) {
    count_from(data, some_words, 0);
    for (unsigned round = 1; round <= 3; ++round) {
      add<<<2, 32, 0, stream>>>(data, some_words, 1);
      add<<<2, 32, 0, stream>>>(data, some_words, 1);
      OK(round == 1   ? cudaDeviceSynchronize()
         : round == 2 ? cudaStreamSynchronize(stream)
                      : cudaEventSynchronize(recorded(stream)));
      EXPECT(counts_from(data, some_words, 3 * round - 1));
      count_from(data, some_words, 3 * round);
    }
    // The CPU puts back the very values that it gave the GPU before.
    for (int round = 0; round < 2; ++round) {
      count_from(data, some_words, 0);
      add<<<2, 32>>>(data, some_words, 5);
      OK(cudaDeviceSynchronize());
      EXPECT(counts_from(data, some_words, 5));
    }
  });
}

CASE(shared_memory_in_copies, anywhere) {
  unsigned* other = on_device(some_words);
  on_shared_memory(some_words, [&](unsigned* data) {
    count_from(data, some_words, 4);
    OK(cudaMemcpy(other, data, some_bytes, cudaMemcpyDefault));
    add<<<2, 32>>>(other, some_words, 1);
    OK(cudaMemcpy(data, other, some_bytes, cudaMemcpyDefault));
    add<<<2, 32>>>(data, some_words, 1);
    words back(some_words);
    OK(cudaMemcpy(back.data(), data, some_bytes, cudaMemcpyDefault));
    EXPECT(counts_from(back.data(), some_words, 6));
    OK(cudaMemset(data, 0, 8));
    OK(cudaDeviceSynchronize());
    EXPECT(data[1] == 0 && data[2] == 8);
  });
}

CASE(shared_memory_holds_pointers, anywhere) {
  auto* far = managed<list_node>(1);
  on_shared_memory(some_words, [&](unsigned* data) {
    auto* near = reinterpret_cast<list_node*>(data);
    near[0] = {far, 1};
    *far = {near + 9000, 2};
    near[9000] = {nullptr, 3};
    double_list<<<1, 1>>>(near);
    OK(cudaDeviceSynchronize());
    EXPECT(near[0].value == 2 && far->value == 4 && near[9000].value == 6);
  });
}

CASE(shared_memory_in_system_calls, anywhere) {
  const int file = memfd_create("numbers", 0);
  words numbers(some_words);
  on_shared_memory(some_words, [&](unsigned* data) {
    fill<<<2, 32>>>(data, some_words, 9);
    OK(cudaDeviceSynchronize());
    EXPECT_EQ(pwrite(file, data, some_bytes, 0), some_bytes);
    EXPECT_EQ(pread(file, numbers.data(), some_bytes, 0), some_bytes);
    EXPECT(counts_from(numbers.data(), some_words, 9));

    fill<<<2, 32>>>(data, some_words, 500);
    OK(cudaDeviceSynchronize());
    EXPECT_EQ(pread(file, data, some_bytes, 0), some_bytes);
    add<<<2, 32>>>(data, some_words, 1);
    OK(cudaDeviceSynchronize());
    EXPECT(counts_from(data, some_words, 10));
  });
}

CASE(cpu_and_gpu_write_bytes_of_one_page, anywhere) {
  constexpr std::size_t n = 6000;
  on_shared_memory(n / 4, [&](unsigned* memory) {
    auto* data = reinterpret_cast<unsigned char*>(memory);
    std::memset(data, 0, n);
    delay<<<1, 1>>>(head_start);
    set_even_bytes<<<2, 32>>>(data, n, 2);
    for (std::size_t i = 1; i < n; i += 2) data[i] = 1;
    // This launch carries the CPU's bytes over while the GPU's are still to come.
    delay<<<1, 1>>>(0);
    OK(cudaDeviceSynchronize());
    std::size_t right = 0;
    for (std::size_t i = 0; i < n; ++i) right += data[i] == 2 - i % 2 ? 1 : 0;
    EXPECT_EQ(right, n);
  });
}

CASE(device_admits_its_coherence, remote) {
  EXPECT_EQ(attribute(cudaDevAttrConcurrentManagedAccess), 0);
  EXPECT_EQ(attribute(cudaDevAttrPageableMemoryAccess), 0);
  EXPECT_EQ(attribute(cudaDevAttrHostNativeAtomicSupported), 0);
  EXPECT_EQ(attribute(cudaDevAttrManagedMemory), 1);
  cudaDeviceProp facts{};
  OK(cudaGetDeviceProperties(&facts, 0));
  EXPECT_EQ(facts.concurrentManagedAccess + facts.pageableMemoryAccess + facts.hostNativeAtomicSupported, 0);
}
