// Arrays, textures and surfaces.
#pragma once

#include "support.cuh"

__global__ void sample_2d(cudaTextureObject_t texture, float x, float y, float* out) {
  *out = tex2D<float>(texture, x, y);
}

__global__ void sample_3d(cudaTextureObject_t texture, float* out) {
  *out = tex3D<float>(texture, 1.5F, 2.5F, 3.5F);
}

__global__ void fetch_1d(cudaTextureObject_t texture, float* out) { *out = tex1Dfetch<float>(texture, 77); }

__global__ void write_surface([[maybe_unused]] cudaSurfaceObject_t surface) {
#ifdef __CUDA_ARCH__  // clang-tidy parses the host side, where Clang lacks this function.
  surf2Dwrite(-1.0F, surface, 3 * sizeof(float), 2);
#endif
}

inline std::vector<float> ramp(std::size_t n) {
  std::vector<float> values(n);
  for (std::size_t i = 0; i < n; ++i) values[i] = static_cast<float>(i);
  return values;
}

inline cudaResourceDesc resource_of(cudaArray_t array) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  return resource;
}

inline cudaTextureObject_t texture_of(const cudaResourceDesc& resource, cudaTextureFilterMode filter) {
  cudaTextureDesc sampling{};
  sampling.filterMode = filter;
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

CASE(array_2d_as_texture_and_surface, on_gpu) {
  constexpr std::size_t width = 16, height = 8, row = width * sizeof(float);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array = nullptr;
  OK(cudaMallocArray(&array, &format, width, height, cudaArraySurfaceLoadStore));
  auto values = ramp(width * height);
  OK(cudaMemcpy2DToArray(array, 0, 0, values.data(), row, row, height, cudaMemcpyHostToDevice));
  const cudaResourceDesc resource = resource_of(array);
  const cudaTextureObject_t texture = texture_of(resource, cudaFilterModeLinear);
  auto* out = on_device<float>(1);
  sample_2d<<<1, 1>>>(texture, 3.0F, 2.5F, out);
  EXPECT(value_at(out) == 34.5F);

  cudaSurfaceObject_t surface = 0;
  OK(cudaCreateSurfaceObject(&surface, &resource));
  write_surface<<<1, 1>>>(surface);
  std::vector<float> back(values.size());
  OK(cudaMemcpy2DFromArray(back.data(), row, array, 0, 0, row, height, cudaMemcpyDeviceToHost));
  values[2 * width + 3] = -1;
  EXPECT(back == values);
  OK(cudaDestroySurfaceObject(surface));
  OK(cudaDestroyTextureObject(texture));
  OK(cudaFreeArray(array));
}

CASE(array_3d_as_texture, on_gpu) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMemcpy3DParms up{};
  up.extent = {4, 5, 6};
  OK(cudaMalloc3DArray(&up.dstArray, &format, up.extent));
  auto values = ramp(4 * 5 * 6);
  up.srcPtr = {values.data(), 4 * sizeof(float), 4, 5};
  up.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&up));
  auto* out = on_device<float>(1);
  sample_3d<<<1, 1>>>(texture_of(resource_of(up.dstArray), cudaFilterModePoint), out);
  EXPECT(value_at(out) == (3 * 5 + 2) * 4 + 1);

  cudaChannelFormatDesc stored{};
  cudaExtent extent{};
  unsigned flags = 1;
  OK(cudaArrayGetInfo(&stored, &extent, &flags, up.dstArray));
  EXPECT(stored.x == 32 && extent.depth == 6 && flags == 0);
}

CASE(linear_memory_as_texture, on_gpu) {
  const auto values = ramp(128);
  // A texture needs more alignment than the block before it leaves.
  auto* out = on_device<float>(1);
  auto* data = on_device<float>(values.size());
  OK(cudaMemcpy(data, values.data(), 512, cudaMemcpyHostToDevice));
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {data, cudaCreateChannelDesc<float>(), 512};
  fetch_1d<<<1, 1>>>(texture_of(resource, cudaFilterModePoint), out);
  EXPECT(value_at(out) == 77);
}
