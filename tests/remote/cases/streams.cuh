// The order of work across streams, events, callbacks and threads.
#pragma once

#include <chrono>
#include <mutex>

#include "support.cuh"

CASE(events_order_streams, anywhere) {
  unsigned* state = on_device(1);
  cudaStream_t streams[] = {new_stream(), new_stream(), new_stream()};
  // One event serves throughout: a wait is for the record before it.
  cudaEvent_t baton = recorded(streams[0], cudaEventDisableTiming);
  for (unsigned link = 0; link < 60; ++link) {
    cudaStream_t stream = streams[link % 3];
    OK(cudaStreamWaitEvent(stream, baton));
    if (link % 20 == 0) delay<<<1, 1, 0, stream>>>(head_start / 3);
    chain<<<1, 1, 0, stream>>>(state, link);
    OK(cudaEventRecord(baton, stream));
  }
  for (cudaStream_t stream : streams) OK(cudaStreamDestroy(stream));
  OK(cudaEventSynchronize(baton));
  OK(cudaEventDestroy(baton));
  EXPECT_EQ(value_at(state), chain_of(60));
}

CASE(legacy_stream_orders_blocking_streams, anywhere) {
  unsigned* state = on_device(1);
  cudaStream_t order[] = {new_stream(cudaStreamDefault), nullptr, cudaStreamPerThread, cudaStreamLegacy,
                          new_stream(cudaStreamDefault)};
  unsigned link = 0;
  for (cudaStream_t stream : order) {
    delay<<<1, 1, 0, stream>>>(head_start - 6 * link);
    chain<<<1, 1, 0, stream>>>(state, link++);
  }
  EXPECT_EQ(value_at(state), chain_of(link));
}

CASE(blocking_upload_precedes_other_streams, anywhere) {
  unsigned* data = on_device(1000);
  unsigned* source = pinned(1000);
  count_from(source, 1000, 1);
  cudaStream_t other = new_stream();
  delay<<<1, 1>>>(head_start);
  OK(cudaMemcpy(data, source, 4000, cudaMemcpyHostToDevice));
  add<<<1, 32, 0, other>>>(data, 1000, 1);
  OK(cudaDeviceSynchronize());
  EXPECT(device_counts_from(data, 1000, 2));
}

CASE(queries_tell_pending_from_done, anywhere) {
  cudaStream_t stream = new_stream();
  cudaEvent_t before = recorded(stream);
  OK(cudaStreamSynchronize(stream));
  gate shut(stream);
  cudaEvent_t after = recorded(stream);
  float milliseconds = 0;
  EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
  EXPECT_EQ(cudaEventQuery(after), cudaErrorNotReady);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, before, after), cudaErrorNotReady);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaEventQuery(before), cudaSuccess);
  EXPECT_EQ(cudaStreamQuery(nullptr), cudaSuccess);
  shut.open = true;
  wait_until([&] { return cudaEventQuery(after) == cudaSuccess; });
  EXPECT_EQ(cudaStreamQuery(stream), cudaSuccess);
}

// Only lower bounds, which no load on the machine can break.
CASE(timers_stay_true, anywhere) {
  unsigned* data = on_device(1);
  const auto really_waits = [](const auto& wait) {
    const auto start = std::chrono::steady_clock::now();
    delay<<<1, 1>>>(head_start);
    wait();
    return std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(head_start - 1);
  };
  OK(cudaEventSynchronize(recorded(nullptr)));
  cudaEvent_t start = recorded(nullptr);
  EXPECT(really_waits([] { OK(cudaDeviceSynchronize()); }));
  EXPECT(really_waits([] { OK(cudaStreamSynchronize(nullptr)); }));
  EXPECT(really_waits([] { OK(cudaEventSynchronize(recorded(nullptr))); }));
  EXPECT(really_waits([&] { value_at(data); }));
  cudaEvent_t end = recorded(nullptr);
  OK(cudaEventSynchronize(end));
  float milliseconds = 0;
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT(milliseconds >= 4 * (head_start - 1));
  cudaEvent_t untimed = recorded(nullptr, cudaEventDisableTiming);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
}

CASE(callbacks_run_in_stream_order, anywhere) {
  cudaStream_t stream = new_stream();
  words seen;
  auto note = [&] { seen.push_back(static_cast<unsigned>(seen.size())); };
  const auto older_form = [](cudaStream_t, cudaError_t status, void* list) {
    static_cast<words*>(list)->push_back(100 + status);
  };
  on_host(stream, note);
  OK(cudaStreamAddCallback(stream, older_form, &seen, 0));
  on_host(stream, note);
  OK(cudaStreamSynchronize(stream));
  EXPECT(seen == words{0, 100, 2});
}

CASE(work_starts_without_another_call, anywhere) {
  std::atomic<int> calls{0};
  auto count = [&] { ++calls; };
  for (int round = 1; round <= 3; ++round) {
    delay<<<1, 1>>>(1);
    on_host(nullptr, count);
    wait_until([&] { return calls >= round; });
  }
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(calls, 3);
}

CASE(stream_properties, anywhere) {
  int least = -1;
  int greatest = 1;
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  EXPECT(greatest < least);
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest));
  int priority = 1;
  unsigned flags = 0;
  OK(cudaStreamGetPriority(stream, &priority));
  OK(cudaStreamGetFlags(stream, &flags));
  EXPECT_EQ(priority, greatest);
  EXPECT_EQ(flags, cudaStreamNonBlocking);
}

inline void on_threads(unsigned count, const auto& work) {
  std::vector<std::thread> threads(count);
  for (unsigned i = 0; i < count; ++i) threads[i] = std::thread(work, i);
  for (auto& thread : threads) thread.join();
}

CASE(threads_work_side_by_side, anywhere) {
  on_threads(6, [](unsigned id) {
    cudaStream_t stream = id % 2 == 0 ? new_stream() : cudaStreamPerThread;
    const std::size_t n = id < 3 ? 999 : mebibyte / 2;
    words host(n);
    for (unsigned round = 0; round < 5; ++round) {
      unsigned* data = nullptr;
      OK(cudaMalloc(&data, n * 4));
      count_from(host.data(), n, round);
      OK(cudaMemcpyAsync(data, host.data(), n * 4, cudaMemcpyHostToDevice, stream));
      add<<<2, 32, 0, stream>>>(data, n, id + 1);
      OK(cudaMemcpyAsync(host.data(), data, n * 4, cudaMemcpyDeviceToHost, stream));
      OK(cudaStreamSynchronize(stream));
      EXPECT(counts_from(host.data(), n, round + id + 1));
      OK(cudaFree(data));
    }
  });
}

CASE(threads_share_one_order, anywhere) {
  unsigned* state = on_device(1);
  std::mutex turn;
  unsigned link = 0;
  on_threads(4, [&](unsigned) {
    for (int i = 0; i < 500; ++i) {
      const std::scoped_lock lock(turn);
      chain<<<1, 1>>>(state, link++);
    }
  });
  EXPECT_EQ(value_at(state), chain_of(2000));
}

// It hangs if the waiting thread holds up the one that opens its gate.
CASE(one_threads_wait_holds_up_no_other, anywhere) {
  unsigned* data = on_device(100);
  unsigned* landing = pinned(100);
  cudaStream_t waited = new_stream();
  cudaStream_t working = new_stream();
  fill<<<1, 32>>>(data, 100, 0);
  OK(cudaDeviceSynchronize());
  for (unsigned way = 0; way < 3; ++way) {
    gate shut(waited);
    cudaEvent_t event = recorded(waited);
    std::thread waiter([&] {
      OK(way == 0   ? cudaStreamSynchronize(waited)
         : way == 1 ? cudaEventSynchronize(event)
                    : cudaDeviceSynchronize());
      EXPECT(shut.open.load());
    });
    usleep(head_start * 1000);
    fill<<<1, 32, 0, working>>>(data, 100, way + 1);
    OK(cudaMemcpyAsync(landing, data, 400, cudaMemcpyDeviceToHost, working));
    OK(cudaStreamSynchronize(working));
    EXPECT(counts_from(landing, 100, way + 1));
    shut.open = true;
    waiter.join();
  }
}

CASE(each_thread_has_its_own_stream, anywhere) {
  gate shut(cudaStreamPerThread);
  on_threads(1, [](unsigned) { EXPECT_EQ(cudaStreamQuery(cudaStreamPerThread), cudaSuccess); });
  EXPECT_EQ(cudaStreamQuery(cudaStreamPerThread), cudaErrorNotReady);
  shut.open = true;
  OK(cudaStreamSynchronize(cudaStreamPerThread));
}
