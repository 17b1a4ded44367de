// cuDNN's functions for single layers.
#pragma once

#include <cudnn.h>

#include "support.hpp"

namespace dnn {

inline cudnnDataType_t element(cudaDataType type) {
  return type == CUDA_R_16F ? CUDNN_DATA_HALF : type == CUDA_R_32F ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
}

/// Scalars are float, except beside tensors of double.
inline cudaDataType scale_of(cudaDataType type) { return type == CUDA_R_64F ? type : CUDA_R_32F; }

struct handle : owned<cudnnHandle_t> {
  handle() : owned(cudnnCreate, cudnnDestroy) {}
};

struct tensor : owned<cudnnTensorDescriptor_t> {
  tensor() : owned(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor) {}
  tensor(cudaDataType type, const std::vector<int>& sizes) : tensor() {
    std::vector<int> strides(sizes.size(), 1);
    for (std::size_t i = sizes.size() - 1; i > 0; --i) strides[i - 1] = strides[i] * sizes[i];
    CALL(cudnnSetTensorNdDescriptor(*this, element(type), static_cast<int>(sizes.size()), sizes.data(),
                                    strides.data()));
  }
};

constexpr int channels = 8, side = 6, pixels = side * side, image = channels * pixels;
constexpr int weights = channels * channels * 9;

/// One image under 3 by 3 filters, with a border of zeros; the channels come first.
inline values convolved(const values& x, const values& w) {
  values y(image);
  for (int i = 0; i < image; ++i) {
    for (int tap = 0; tap < channels * 9; ++tap) {
      const int row = i / side % side + tap / 3 % 3 - 1, column = i % side + tap % 3 - 1;
      if (row < 0 || row >= side || column < 0 || column >= side) continue;
      y[i] += x[tap / 9 * pixels + row * side + column] * w[i / pixels * channels * 9 + tap];
    }
  }
  return y;
}

struct convolution {
  explicit convolution(cudaDataType type) : shape(type, {1, channels, side, side}) {
    CALL(cudnnSetFilter4dDescriptor(filter, element(type), CUDNN_TENSOR_NCHW, channels, channels, 3, 3));
    CALL(cudnnSetConvolution2dDescriptor(how, 1, 1, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                                         element(scale_of(type))));
  }
  tensor shape;
  owned<cudnnFilterDescriptor_t> filter{cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor};
  owned<cudnnConvolutionDescriptor_t> how{cudnnCreateConvolutionDescriptor,
                                          cudnnDestroyConvolutionDescriptor};
};

inline void convolutions() {
  const handle h;
  constexpr auto algorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
  for (const auto type : {CUDA_R_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_64F}) {
    const convolution c(type);
    const values before = some(image);
    const value alpha = some(1)[0] + 3.0;
    const operand x(type, some(image)), w(type, some(weights)), y(type, before);
    cudnnConvolutionFwdAlgoPerf_t ranked[8] = {};
    int found = 0;
    CALL(cudnnGetConvolutionForwardAlgorithm_v7(h, c.shape, c.filter, c.how, c.shape, 8, &found, ranked));
    std::size_t size = 0;
    CALL(cudnnGetConvolutionForwardWorkspaceSize(h, c.shape, c.filter, c.how, c.shape, algorithm, &size));
    std::printf("  algorithm %d leads %d; %zu bytes\n", ranked[0].algo, found, size);
    CALL(cudnnConvolutionForward(h, scalar(scale_of(type), alpha), c.shape, x, c.filter, w, c.how, algorithm,
                                 workspace(size), size, scalar(scale_of(type), -1), c.shape, y));
    expect_result("convolved", y, combined(alpha, convolved(x.read(), w.read()), -1, before));
  }
}

inline void batch_norm() {
  const handle h;
  for (const auto type : {CUDA_R_32F, CUDA_R_64F}) {
    const tensor shape(type, {1, channels, side, side}), each;
    CALL(cudnnDeriveBNTensorDescriptor(each, shape, CUDNN_BATCHNORM_SPATIAL));
    const values in = some(image), gains = some(channels), shifts = some(channels);
    const operand x(type, in), y(type, values(image)), gain(type, gains), shift(type, shifts);
    const operand mean(type, values(channels)), variance(type, values(channels));
    CALL(cudnnBatchNormalizationForwardTraining(h, CUDNN_BATCHNORM_SPATIAL, scalar(type, 2), scalar(type, 0),
                                                shape, x, shape, y, each, gain, shift, 0.5, mean, variance,
                                                1e-3, nullptr, nullptr));
    values means(channels), variances(channels), out(image);
    for (int i = 0; i < image; ++i) means[i / pixels] += in[i] / double{pixels};
    for (int i = 0; i < image; ++i) variances[i / pixels] += std::norm(in[i] - means[i / pixels]) / pixels;
    for (int i = 0; i < image; ++i) {
      const int c = i / pixels;
      out[i] = 2.0 * (gains[c] * (in[i] - means[c]) / std::sqrt(variances[c] + 1e-3) + shifts[c]);
    }
    expect_result("normalised", y, out);
    expect_result("running mean", mean, combined(0.5, means, 0, means));
  }
}

inline void whole_tensors() {
  const handle h;
  for (const auto type : {CUDA_R_16F, CUDA_R_32F, CUDA_R_64F}) {
    const tensor shape(type, {1, 1, 2, 2});
    const operand x(type, {1, -2, 3, -4}), y(type, values(4));
    const auto scale = scale_of(type);
    CALL(cudnnSetTensor(h, shape, y, scalar(scale, 3)));
    CALL(cudnnScaleTensor(h, shape, y, scalar(scale, 2)));
    CALL(cudnnAddTensor(h, scalar(scale, 2), shape, x, scalar(scale, 1), shape, y));
    expect_result("set, scaled and added to", y, {8, 2, 12, -2});
    const owned<cudnnActivationDescriptor_t> relu(cudnnCreateActivationDescriptor,
                                                  cudnnDestroyActivationDescriptor);
    CALL(cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_CLIPPED_RELU, CUDNN_PROPAGATE_NAN, 10));
    CALL(cudnnActivationForward(h, relu, scalar(scale, 1), shape, y, scalar(scale, 0), shape, x));
    expect_result("clipped", x, {8, 2, 10, 0});
  }
}

/// One layer of one ReLU cell, over sequences of 3 and 2 steps.
inline void recurrent_network() {
  const handle h;
  constexpr auto type = CUDA_R_32F;
  constexpr auto data = CUDNN_DATA_FLOAT;
  const owned<cudnnDropoutDescriptor_t> dropout(cudnnCreateDropoutDescriptor, cudnnDestroyDropoutDescriptor);
  CALL(cudnnSetDropoutDescriptor(dropout, h, 0, nullptr, 0, 1));
  const owned<cudnnRNNDescriptor_t> net(cudnnCreateRNNDescriptor, cudnnDestroyRNNDescriptor);
  CALL(cudnnSetRNNDescriptor_v8(net, CUDNN_RNN_ALGO_STANDARD, CUDNN_RNN_RELU, CUDNN_RNN_SINGLE_INP_BIAS,
                                CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, data, data, CUDNN_FMA_MATH, 1, 1, 1,
                                1, dropout, CUDNN_RNN_PADDED_IO_ENABLED));
  cudnnDropoutDescriptor_t its_dropout = nullptr;
  int layers = 0;
  CALL(cudnnGetRNNDescriptor_v8(net, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                                nullptr, nullptr, nullptr, &layers, &its_dropout, nullptr));
  EXPECT(layers == 1 && its_dropout == dropout);
  const owned<cudnnRNNDataDescriptor_t> steps(cudnnCreateRNNDataDescriptor, cudnnDestroyRNNDataDescriptor);
  CALL(cudnnSetRNNDataDescriptor(steps, data, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, 3, 2, 1,
                                 operand(CUDA_R_32I, {3, 2}, memory::pageable), scalar(type, -7)));
  std::size_t size = 0, work = 0, reserve = 0;
  CALL(cudnnGetRNNWeightSpaceSize(h, net, &size));
  CALL(cudnnGetRNNTempSpaceSizes(h, net, CUDNN_FWD_MODE_TRAINING, steps, &work, &reserve));
  const operand all = workspace(size);
  const float input_weight = 2, state_weight = 3, bias = 1;
  for (int layer = 0; layer < 2; ++layer) {
    void *matrix = nullptr, *offset = nullptr;
    CALL(cudnnGetRNNWeightParams(h, net, 0, size, all, layer, tensor(), &matrix, tensor(), &offset));
    CALL(cudaMemcpy(matrix, layer == 0 ? &input_weight : &state_weight, 4, cudaMemcpyHostToDevice));
    if (layer == 0) CALL(cudaMemcpy(offset, &bias, 4, cudaMemcpyHostToDevice));
  }
  const tensor state(type, {1, 2, 1});
  const operand x(type, {1, -1, 0, 2, -1, 0}), y(type, values(6)), last(type, values(2));
  CALL(cudnnRNNForward(h, net, CUDNN_FWD_MODE_TRAINING, operand(CUDA_R_32I, {3, 2}), steps, x, steps, y,
                       state, nullptr, last, state, nullptr, nullptr, size, all, work, workspace(work),
                       reserve, workspace(reserve)));
  expect_result("outputs", y, {3, 0, 10, 5, 29, -7});
  expect_result("last states", last, {29, 5});
}

/// With 3 equally likely symbols and 3 steps, 6 of the 27 paths spell one letter, 5 spell two, and 1 a
/// double.
inline void ctc_loss() {
  const handle h;
  const owned<cudnnCTCLossDescriptor_t> loss(cudnnCreateCTCLossDescriptor, cudnnDestroyCTCLossDescriptor);
  CALL(cudnnSetCTCLossDescriptorEx(loss, CUDNN_DATA_FLOAT, CUDNN_LOSS_NORMALIZATION_SOFTMAX,
                                   CUDNN_PROPAGATE_NAN));
  const tensor shape(CUDA_R_32F, {3, 2, 3});
  constexpr auto algorithm = CUDNN_CTC_LOSS_ALGO_DETERMINISTIC;
  for (const int last : {2, 1}) {
    const operand scores(CUDA_R_32F, values(18)), gradients(CUDA_R_32F, values(18)),
        costs(CUDA_R_32F, values(2));
    const operand labels(CUDA_R_32I, {1, 1, value(last)}, memory::pageable);
    const operand lengths(CUDA_R_32I, {1, 2}, memory::pageable), steps(CUDA_R_32I, {3, 3}, memory::pageable);
    std::size_t size = 0;
    CALL(cudnnGetCTCLossWorkspaceSize(h, shape, shape, labels, lengths, steps, algorithm, loss, &size));
    CALL(cudnnCTCLoss(h, shape, scores, labels, lengths, steps, costs, shape, gradients, algorithm, loss,
                      workspace(size), size));
    expect_result("costs", costs, {std::log(27.0 / 6), std::log(last == 2 ? 27.0 / 5 : 27.0)});
    print_hash("gradients", gradients);
  }
}

inline void refusals_streams_and_graphs() {
  const handle h;
  cudaStream_t stream = new_stream();
  cudaStream_t current = nullptr;
  CALL(cudnnSetStream(h, stream));
  CALL(cudnnGetStream(h, &current));
  EXPECT(current == stream);
  constexpr auto type = CUDA_R_32F;
  const tensor from(type, {1, 1, 2, 2}), to(type, {1, 1, 2, 2});
  const operand x(type, {1, 2, 3, 4}, memory::pinned), y(type, values(4), memory::managed),
      one = scalar(type, 1);
  CALL(cudnnAddTensor(h, one, from, x, one, to, y));
  CALL(cudnnSetTensor4dDescriptor(to, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 1, 3));
  expect_refused("shapes that differ", cudnnAddTensor(h, one, from, x, one, to, y));
  char reason[256] = "";
  cudnnGetLastErrorString(reason, sizeof reason);
  std::printf("  because %s\n", reason);
  replay(stream, 2, [&] { CALL(cudnnAddTensor(h, one, from, x, one, from, y)); });
  expect_result("replayed", y, {3, 6, 9, 12});
}

CASE(cudnn, on_gpu) {
  run_parts(number, {PART(convolutions), PART(batch_norm), PART(whole_tensors), PART(recurrent_network),
                     PART(ctc_loss), PART(refusals_streams_and_graphs)});
}

}  // namespace dnn
