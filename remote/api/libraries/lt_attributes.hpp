// How a cuBLASLt descriptor's bytes hold its attributes: a word with a bit for each that is set, then their
// values in the order of these lists.
#pragma once

#include <cstring>
#include <span>

#include "api/libraries/cublasLt.hpp"
#include "api/status.hpp"

namespace yoke::remote {

struct lt_attribute {
  int name;
  std::uint8_t size;
  bool is_address = false;
};

inline constexpr lt_attribute lt_product_attributes[] = {
    {CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, 4},
    {CUBLASLT_MATMUL_DESC_SCALE_TYPE, 4},
    {CUBLASLT_MATMUL_DESC_POINTER_MODE, 4},
    {CUBLASLT_MATMUL_DESC_TRANSA, 4},
    {CUBLASLT_MATMUL_DESC_TRANSB, 4},
    {CUBLASLT_MATMUL_DESC_TRANSC, 4},
    {CUBLASLT_MATMUL_DESC_FILL_MODE, 4},
    {CUBLASLT_MATMUL_DESC_EPILOGUE, 4},
    {CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, 8},
    {CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, 8},
    {CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 4},
    {CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, 4},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_FAST_ACCUM, 1},
    {CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 4},
    {CUBLASLT_MATMUL_DESC_A_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_B_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_C_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_D_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER, 8, true},
    {CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE, 4},
};

inline constexpr lt_attribute lt_layout_attributes[] = {
    {CUBLASLT_MATRIX_LAYOUT_TYPE, 4},
    {CUBLASLT_MATRIX_LAYOUT_ORDER, 4},
    {CUBLASLT_MATRIX_LAYOUT_ROWS, 8},
    {CUBLASLT_MATRIX_LAYOUT_COLS, 8},
    {CUBLASLT_MATRIX_LAYOUT_LD, 8},
    {CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4},
    {CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 8},
    {CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, 8},
    {CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, 4},
};

inline constexpr lt_attribute lt_transform_attributes[] = {
    {CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, 4},
    {CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE, 4},
    {CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, 4},
    {CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB, 4},
};

inline constexpr lt_attribute lt_preference_attributes[] = {
    {CUBLASLT_MATMUL_PREF_SEARCH_MODE, 4},
    {CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 8},
    {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 4},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 4},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 4},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 4},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 4},
    {CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT, 4},
    {CUBLASLT_MATMUL_PREF_IMPL_MASK, 8},
};

/// What is particular to each type of descriptor.
struct lt_form {
  lt_kind kind;
  std::span<const lt_attribute> attributes;
};
constexpr lt_form form_of(const cublasLtMatmulDescOpaque_t*) {
  return {lt_kind::product, lt_product_attributes};
}
constexpr lt_form form_of(const cublasLtMatrixLayoutOpaque_t*) {
  return {lt_kind::layout, lt_layout_attributes};
}
constexpr lt_form form_of(const cublasLtMatrixTransformDescOpaque_t*) {
  return {lt_kind::transform, lt_transform_attributes};
}
constexpr lt_form form_of(const cublasLtMatmulPreferenceOpaque_t*) {
  return {lt_kind::preference, lt_preference_attributes};
}

template <class Descriptor>
constexpr std::size_t bytes_needed() {
  std::size_t total = sizeof(std::uint64_t);
  for (const lt_attribute& each : form_of(static_cast<Descriptor*>(nullptr)).attributes) total += each.size;
  return total;
}

/// Calls `visit(attribute, its value's bytes, its bit)` for each attribute, set or not.
template <class Descriptor, class F>
void for_each_attribute(Descriptor& of, F visit) {
  static_assert(bytes_needed<Descriptor>() <= sizeof of);
  auto* value =
      reinterpret_cast<std::conditional_t<std::is_const_v<Descriptor>, const char, char>*>(&of.data[1]);
  std::uint64_t bit = 1;
  for (const lt_attribute& each : form_of(&of).attributes) {
    visit(each, value, bit);
    value += each.size;
    bit <<= 1;
  }
}

/// Throws unless there is such an attribute, of that size.
template <class Descriptor>
void set_attribute(Descriptor* in, int name, const void* given, std::size_t size) {
  require(in != nullptr && given != nullptr);
  bool found = false;
  for_each_attribute(*in, [&](const lt_attribute& each, char* value, std::uint64_t bit) {
    if (each.name != name || each.size != size) return;
    std::memcpy(value, given, size);
    in->data[0] |= bit;
    found = true;
  });
  require(found);
}

/// Zero if it is not set.
template <class T, class Descriptor>
T attribute_of(const Descriptor& of, int name) {
  T found{};
  for_each_attribute(of, [&](const lt_attribute& each, const char* value, std::uint64_t /*bit*/) {
    if (each.name == name) std::memcpy(&found, value, sizeof found);
  });
  return found;
}

}  // namespace yoke::remote
