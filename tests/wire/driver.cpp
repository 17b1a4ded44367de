// As much of a CUDA driver as describes two GPUs.
#include <cstddef>
#include <cstdio>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned) { return 0; }
int cuDevicePrimaryCtxRetain(void**, int) { return 0; }
int cuCtxSetCurrent(void*) { return 0; }

int cuDeviceGetCount(int* count) {
  *count = 2;
  return 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, static_cast<std::size_t>(size), "Test GPU %d", device);
  return 0;
}

int cuDeviceTotalMem_v2(std::size_t* total, int) {
  *total = std::size_t{4} << 30;
  return 0;
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  *free = std::size_t{1} << 30;
  return cuDeviceTotalMem_v2(total, 0);
}
}
// NOLINTEND(readability-identifier-naming)
