// Device code that linked.cu reaches only through the device linker.
__device__ unsigned factor = 3;

__device__ unsigned scaled(unsigned value) { return factor * value; }
