// cuDNN's stream, and its one loss that reads host arrays.
#include <numeric>

#include "client/entry.hpp"
#include "client/library_objects.hpp"
#include "cudnn_calls.hpp"

namespace yoke::remote {
namespace {

struct label_counts {
  label_counts(cudnnTensorDescriptor_t inputs, const int* lengths) {
    cudnnDataType_t type{};
    int rank = 0;
    int extents[3] = {};
    int strides[3] = {};
    server::cudnnGetTensorNdDescriptor(inputs, 3, &type, &rank, extents, strides);
    require(lengths != nullptr);
    batch = extents[1];
    labels = static_cast<std::uint32_t>(std::accumulate(lengths, lengths + batch, std::int64_t{0}));
  }

  std::uint32_t batch;
  std::uint32_t labels;
};

}  // namespace

void api::cudnnGetStream(cudnnHandle_t handle, cudaStream_t* stream) { result(stream) = stream_of(handle); }

void api::cudnnGetCTCLossWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t inputs,
                                       cudnnTensorDescriptor_t outputs, const int* labels,
                                       const int* label_lengths, const int* input_lengths,
                                       cudnnCTCLossAlgo_t algorithm, cudnnCTCLossDescriptor_t loss,
                                       size_t* size) {
  const label_counts counts(inputs, label_lengths);
  result(size) = 0;
  server::dnn_ctc_loss(handle, inputs, nullptr, labels, counts.labels, label_lengths, input_lengths,
                       counts.batch, nullptr, outputs, nullptr, algorithm, loss, nullptr, size, 1);
}

void api::cudnnCTCLoss(cudnnHandle_t handle, cudnnTensorDescriptor_t inputs, const void* probabilities,
                       const int* labels, const int* label_lengths, const int* input_lengths, void* costs,
                       cudnnTensorDescriptor_t outputs, void* gradients, cudnnCTCLossAlgo_t algorithm,
                       cudnnCTCLossDescriptor_t loss, void* workspace, size_t size) {
  const label_counts counts(inputs, label_lengths);
  server::dnn_ctc_loss(handle, inputs, probabilities, labels, counts.labels, label_lengths, input_lengths,
                       counts.batch, costs, outputs, gradients, algorithm, loss, workspace, &size, 0);
}

}  // namespace yoke::remote
