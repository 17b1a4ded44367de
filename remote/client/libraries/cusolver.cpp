// cuSOLVER's stream.
#include "client/entry.hpp"
#include "client/library_objects.hpp"
#include "cusolver_calls.hpp"

namespace yoke::remote {

void api::cusolverDnGetStream(cusolverDnHandle_t handle, cudaStream_t* stream) {
  result(stream) = stream_of(handle);
}

}  // namespace yoke::remote
