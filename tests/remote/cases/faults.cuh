// Clients for the script that kills, cuts and crashes. Each says "ready" when its script may act.
#pragma once

#include <poll.h>

#include "support.cuh"

inline bool input_ended() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, 1) > 0;
}

CASE(hold_memory, scripted) {
  on_device<char>(number * mebibyte);
  std::puts("ready");
  wait_until(input_ended);
}

CASE(hold_memory_in_a_wait, scripted) {
  on_device<char>(number * mebibyte);
  const gate shut(nullptr);
  std::puts("ready");
  OK(cudaDeviceSynchronize());
}

CASE(free_memory_and_idle, scripted) {
  OK(cudaFree(on_device<char>(number * mebibyte)));
  std::puts("ready");
  wait_until(input_ended);
}

CASE(fault_holding_memory, scripted) {
  on_device<char>(number * mebibyte);
  fault<<<1, 1>>>(true);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

CASE(work_until_input_ends, scripted) {
  unsigned* state = on_device(1);
  std::puts("ready");
  unsigned link = 0;
  for (bool last = false; !last; usleep(10'000)) {
    last = input_ended();
    chain<<<1, 1>>>(state, link++);
    EXPECT_EQ(value_at(state), chain_of(link));
  }
}

// One thread is in a wait and the other keeps calling when the server goes.
CASE(work_until_an_error, scripted) {
  unsigned* state = on_device(1);
  cudaStream_t endless = new_stream();
  chain<<<1, 1>>>(state, 0);
  delay<<<1, 1, 0, endless>>>(1'000'000);
  std::thread waiter([&] { EXPECT(cudaStreamSynchronize(endless) != cudaSuccess); });
  std::puts("ready");
  unsigned value = 0;
  while (cudaMemcpy(&value, state, 4, cudaMemcpyDeviceToHost) == cudaSuccess) {
    chain<<<1, 1>>>(state, 0);
    usleep(1000);
  }
  waiter.join();
  EXPECT(cudaDeviceSynchronize() != cudaSuccess);
  EXPECT(cudaMalloc(&state, 4) != cudaSuccess);
}

// Every kind of traffic for `number` turns, with 10 launches of `chain` in each.
CASE(mixed_traffic, scripted) {
  constexpr std::size_t most = mebibyte;
  unsigned* state = on_device(1);
  unsigned* data = on_device(most);
  unsigned* landing = pinned(1000);
  words host(most);
  random_numbers random{7};
  int callbacks = 0;
  auto count = [&] { ++callbacks; };
  unsigned link = 0;
  for (int turn = 0; turn < number; ++turn) {
    const std::size_t n = turn % 100 == 50 ? most : 1000 + random.below(2000);
    count_from(host.data(), n, turn);
    OK(cudaMemcpy(data, host.data(), n * 4, cudaMemcpyHostToDevice));
    for (int i = 0; i < 10; ++i) chain<<<1, 1>>>(state, link++);
    add<<<1, 32>>>(data, n, 1);
    OK(cudaMemcpyAsync(landing, data, 4000, cudaMemcpyDeviceToHost));
    on_host(nullptr, count);
    EXPECT(device_counts_from(data, n, turn + 1) && counts_from(landing, 1000, turn + 1));
  }
  EXPECT_EQ(value_at(state), chain_of(link));
  EXPECT_EQ(callbacks, number);
}
