// Graphs, captured and built by hand.
#pragma once

#include "support.cuh"

CASE(capture_across_streams, anywhere) {
  unsigned* data = on_device(200);
  cudaStream_t trunk = new_stream();
  cudaStream_t branch = new_stream();
  std::atomic<int> calls{0};
  auto count = [&] { ++calls; };
  cudaStreamCaptureStatus state{};
  cudaGraphExec_t graph = captured(trunk, [&] {
    OK(cudaStreamWaitEvent(branch, recorded(trunk)));
    OK(cudaStreamIsCapturing(branch, &state));
    EXPECT_EQ(state, cudaStreamCaptureStatusActive);
    add<<<1, 32, 0, trunk>>>(data, 100, 1);
    add<<<1, 32, 0, branch>>>(data + 100, 100, 10);
    OK(cudaStreamWaitEvent(trunk, recorded(branch)));
    OK(cudaMemsetAsync(data, 0, 4, trunk));
    on_host(trunk, count);
  });
  OK(cudaStreamIsCapturing(branch, &state));
  EXPECT_EQ(state, cudaStreamCaptureStatusNone);
  OK(cudaDeviceSynchronize());
  EXPECT(download(data, 200) == words(200) && calls == 0);

  for (int i = 0; i < 3; ++i) OK(cudaGraphLaunch(graph, branch));
  OK(cudaStreamSynchronize(branch));
  const words result = download(data, 200);
  EXPECT(result[0] == 0 && result[99] == 3 && result[199] == 30);
  EXPECT_EQ(calls, 3);
  OK(cudaGraphExecDestroy(graph));
}

CASE(capture_is_spoilt_by_a_wait, on_gpu) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
  unsigned* data = on_device(10);
  fill<<<1, 32, 0, stream>>>(data, 10, 1);
  OK(cudaStreamSynchronize(stream));
  EXPECT(device_counts_from(data, 10, 1));
}

CASE(capture_of_allocation, on_gpu) {
  unsigned* result = on_device(1000);
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    unsigned* scratch = nullptr;
    OK(cudaMallocAsync(&scratch, 4000, stream));
    fill<<<1, 32, 0, stream>>>(scratch, 1000, 8);
    OK(cudaMemcpyAsync(result, scratch, 4000, cudaMemcpyDeviceToDevice, stream));
    OK(cudaFreeAsync(scratch, stream));
  });
  unsigned* bystander = nullptr;
  OK(cudaMallocAsync(&bystander, 4000, stream));
  fill<<<1, 32, 0, stream>>>(bystander, 1000, 77);
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(graph, stream));
  OK(cudaStreamSynchronize(stream));
  EXPECT(device_counts_from(result, 1000, 8) && device_counts_from(bystander, 1000, 77));
}

CASE(graph_built_and_updated, on_gpu) {
  std::size_t n = 100;
  unsigned amount = 5;
  unsigned* data = on_device(n);
  unsigned* landing = pinned(n);
  words seen;
  auto note = [&] { seen.push_back(landing[n - 1]); };

  cudaGraph_t graph = nullptr;
  cudaGraphNode_t nodes[4] = {};
  OK(cudaGraphCreate(&graph, 0));
  const cudaMemsetParams ones{data, 0, 1, sizeof(unsigned), n, 1};
  OK(cudaGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &ones));
  void* arguments[] = {static_cast<void*>(&data), &n, &amount};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(add), dim3(1), dim3(32), 0, arguments, nullptr};
  OK(cudaGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &kernel));
  OK(cudaGraphAddMemcpyNode1D(&nodes[2], graph, &nodes[1], 1, landing, data, n * 4, cudaMemcpyDeviceToHost));
  const cudaHostNodeParams host{[](void* target) { (*static_cast<decltype(note)*>(target))(); }, &note};
  OK(cudaGraphAddHostNode(&nodes[3], graph, &nodes[2], 1, &host));
  std::size_t count = 0;
  OK(cudaGraphGetNodes(graph, nullptr, &count));
  EXPECT_EQ(count, 4);

  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, 0));
  OK(cudaGraphLaunch(executable, nullptr));
  amount = 20;
  OK(cudaGraphExecKernelNodeSetParams(executable, nodes[1], &kernel));
  OK(cudaGraphLaunch(executable, nullptr));
  amount = 300;
  OK(cudaGraphKernelNodeSetParams(nodes[1], &kernel));
  cudaGraphExecUpdateResultInfo update{};
  OK(cudaGraphExecUpdate(executable, graph, &update));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaDeviceSynchronize());
  EXPECT(seen == words{6, 21, 301});
}
