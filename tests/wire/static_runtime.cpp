// A program that `yoke run` must refuse, once it is linked with the static CUDA runtime.
extern "C" int cudaDeviceSynchronize();  // NOLINT(readability-identifier-naming)

int main() { return cudaDeviceSynchronize(); }
