// cuDNN's graphs of operations, as its frontend builds them.
#pragma once

#include <deque>

#include "cudnn.hpp"

namespace backend {

using descriptor = cudnnBackendDescriptor_t;
using sizes = std::vector<std::int64_t>;

/// A descriptor while its attributes are set.
struct draft {
  template <typename T>
  const draft& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                   const std::vector<T>& list) const {
    CALL(cudnnBackendSetAttribute(object, name, type, static_cast<std::int64_t>(list.size()),
                                  static_cast<const void*>(list.data())));
    return *this;
  }
  template <typename T>
  const draft& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, T setting) const {
    CALL(cudnnBackendSetAttribute(object, name, type, 1, static_cast<void*>(&setting)));
    return *this;
  }
  const draft& link(cudnnBackendAttributeName_t name, descriptor other) const {
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other);
  }
  [[nodiscard]] descriptor done() const {
    CALL(cudnnBackendFinalize(object));
    return object;
  }
  descriptor object;
};

/// Owns descriptors, and destroys the latest first.
class builder {
 public:
  builder() = default;
  builder(const builder&) = delete;
  builder& operator=(const builder&) = delete;
  ~builder() {
    for (descriptor each : made_) EXPECT_EQ(cudnnBackendDestroyDescriptor(each), 0);
  }

  draft make(cudnnBackendDescriptorType_t type) {
    descriptor object = nullptr;
    CALL(cudnnBackendCreateDescriptor(type, &object));
    made_.push_front(object);
    return {object};
  }

  enum role { in_memory, between_operations, by_value };

  descriptor tensor(std::int64_t id, cudnnDataType_t type, const sizes& extents, const sizes& strides,
                    role kind = in_memory) {
    return make(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, extents)
        .set(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, strides)
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, std::int64_t{kind == by_value ? 4 : 16})
        .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, kind == between_operations)
        .set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, kind == by_value)
        .done();
  }

  /// The first of the heuristics' engines that can be planned.
  descriptor plan(cudnnHandle_t h, const std::vector<descriptor>& operations) {
    descriptor graph = make(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                           .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, operations)
                           .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, h)
                           .done();
    descriptor heuristics = make(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                .link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                                .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_A)
                                .done();
    std::int64_t count = 0;
    CALL(cudnnBackendGetAttribute(heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0,
                                  &count, nullptr));
    std::vector<descriptor> choices(count);
    for (descriptor& each : choices) each = make(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).object;
    CALL(cudnnBackendGetAttribute(heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                                  count, &count, static_cast<void*>(choices.data())));
    choices.resize(count);
    for (descriptor choice : choices) {
      const draft attempt = make(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      attempt.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, h)
          .link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, choice);
      if (cudnnBackendFinalize(attempt.object) != CUDNN_STATUS_SUCCESS) continue;
      describe(choice);
      return attempt.object;
    }
    EXPECT(!"an engine can be planned");
    throw failed_call();
  }

 private:
  void describe(descriptor choice) {
    descriptor engine = make(CUDNN_BACKEND_ENGINE_DESCRIPTOR).object;
    std::int64_t count = 0, index = -1;
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT] = {};
    CALL(cudnnBackendGetAttribute(choice, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                                  &count, static_cast<void*>(&engine)));
    CALL(cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &count,
                                  &index));
    CALL(cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                  CUDNN_NUMERICAL_NOTE_TYPE_COUNT, &count, notes));
    std::printf("  engine %ld, with %ld notes: %08x\n", index, count, hash_of(notes, count * sizeof *notes));
  }

  std::deque<descriptor> made_;
};

inline operand workspace_of(descriptor plan) {
  std::int64_t size = 0;
  CALL(cudnnBackendGetAttribute(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, nullptr,
                                &size));
  return workspace(size);
}

/// The tensors' ids count from 1.
inline cudnnStatus_t execute(cudnnHandle_t h, descriptor plan, void* space, const std::vector<void*>& data) {
  sizes ids;
  while (ids.size() < data.size()) ids.push_back(static_cast<std::int64_t>(ids.size()) + 1);
  builder b;
  return cudnnBackendExecute(h, plan,
                             b.make(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                                 .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids)
                                 .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, data)
                                 .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, space)
                                 .done());
}

inline descriptor convolution_plan(builder& b, cudnnHandle_t h) {
  using dnn::channels, dnn::side;
  const sizes extents = {1, channels, side, side}, strides = {dnn::image, dnn::pixels, side, 1},
              ones = {1, 1};
  descriptor how =
      b.make(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
          .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
          .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
          .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, std::int64_t{2})
          .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, ones)
          .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, ones)
          .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, ones)
          .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, ones)
          .done();
  descriptor x = b.tensor(1, CUDNN_DATA_FLOAT, extents, strides);
  descriptor w = b.tensor(2, CUDNN_DATA_FLOAT, {channels, channels, 3, 3}, {channels * 9, 9, 3, 1});
  descriptor y = b.tensor(3, CUDNN_DATA_FLOAT, extents, strides);
  return b.plan(h, {b.make(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
                        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, x)
                        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, w)
                        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, y)
                        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, how)
                        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
                        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F)
                        .done()});
}

inline void convolutions() {
  const dnn::handle h;
  cudaStream_t stream = new_stream();
  CALL(cudnnSetStream(h, stream));
  builder b;
  descriptor plan = convolution_plan(b, h);
  const operand space = workspace_of(plan), w(CUDA_R_32F, some(dnn::weights));
  for (const memory where : {memory::device, memory::device, memory::managed, memory::pinned}) {
    const operand x(CUDA_R_32F, some(dnn::image), where), y(CUDA_R_32F, values(dnn::image), where);
    CALL(execute(h, plan, space, {x, w, y}));
    expect_result("convolved", y, dnn::convolved(x.read(), w.read()));
  }
  const operand x(CUDA_R_32F, some(dnn::image)), y(CUDA_R_32F, values(dnn::image));
  expect_refused("a tensor is missing", execute(h, plan, space, {x, w}));
  replay(stream, 2, [&] { CALL(execute(h, plan, space, {x, w, y})); });
  expect_result("replayed", y, dnn::convolved(x.read(), w.read()));

  std::int64_t length = 0;
  CALL(cudnnBackendGetAttribute(plan, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, 0,
                                &length, nullptr));
  std::vector<char> json(length);
  CALL(cudnnBackendGetAttribute(plan, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, length,
                                &length, json.data()));
  EXPECT(length > 2 && json[0] == '{');
}

/// Tensor 4 is tensor 1 times tensor 2, as matrices, times tensor 3, a float on the host. cuDNN's matrices
/// are by rows, so the caller's B comes first.
inline descriptor scaled_product_plan(builder& b, cudnnHandle_t h) {
  constexpr int m = multiplication::m, n = multiplication::n, k = multiplication::k;
  descriptor left = b.tensor(1, CUDNN_DATA_HALF, {1, n, k}, {n * k, k, 1});
  descriptor right = b.tensor(2, CUDNN_DATA_HALF, {1, k, m}, {k * m, m, 1});
  descriptor factor = b.tensor(3, CUDNN_DATA_FLOAT, {1, 1, 1}, {1, 1, 1}, builder::by_value);
  descriptor result = b.tensor(4, CUDNN_DATA_HALF, {1, n, m}, {n * m, m, 1});
  descriptor between = b.tensor(5, CUDNN_DATA_FLOAT, {1, n, m}, {n * m, m, 1}, builder::between_operations);
  descriptor matmul = b.make(CUDNN_BACKEND_MATMUL_DESCRIPTOR)
                          .set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
                          .done();
  descriptor times = b.make(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
                         .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, CUDNN_POINTWISE_MUL)
                         .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
                         .done();
  return b.plan(h, {b.make(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
                        .link(CUDNN_ATTR_OPERATION_MATMUL_ADESC, left)
                        .link(CUDNN_ATTR_OPERATION_MATMUL_BDESC, right)
                        .link(CUDNN_ATTR_OPERATION_MATMUL_CDESC, between)
                        .link(CUDNN_ATTR_OPERATION_MATMUL_DESC, matmul)
                        .done(),
                    b.make(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
                        .link(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, times)
                        .link(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, between)
                        .link(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, factor)
                        .link(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, result)
                        .done()});
}

inline void tensors_by_value() {
  const dnn::handle h;
  builder b;
  descriptor plan = scaled_product_plan(b, h);
  const operand space = workspace_of(plan);
  for (const double factor : {2.0, -0.5, 3.0}) {
    multiplication p(CUDA_R_16F);
    CALL(execute(h, plan, space, {p.b, p.a, scalar(CUDA_R_32F, factor), p.c}));
    p.expect("scaled", factor, 0);
  }
}

CASE(cudnn_backend, on_gpu) { run_parts(number, {PART(convolutions), PART(tensors_by_value)}); }

}  // namespace backend
