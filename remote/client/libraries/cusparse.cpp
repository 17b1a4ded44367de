// cuSPARSE's stream.
#include "client/entry.hpp"
#include "client/library_objects.hpp"
#include "cusparse_calls.hpp"

namespace yoke::remote {

void api::cusparseGetStream(cusparseHandle_t handle, cudaStream_t* stream) {
  result(stream) = stream_of(handle);
}

}  // namespace yoke::remote
