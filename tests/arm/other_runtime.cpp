// Takes the place of NVIDIA's runtime, of which an x86-64 toolkit has no Arm build, in the case that loads
// one beside Yoke's. A call that reaches it fails.
#include <cstddef>

extern "C" int cudaMalloc(void** /*memory*/, std::size_t /*size*/) { return 999; }
