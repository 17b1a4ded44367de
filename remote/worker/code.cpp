// Loading and linking device code.
#include <algorithm>

#include "api/image.hpp"
#include "worker/code_cache.hpp"
#include "worker/contexts.hpp"
#include "worker/cuda.hpp"
#include "worker/handles.hpp"
#include "worker/session.hpp"

namespace yoke::remote {
namespace {

/// The client's options, with the worker's own buffers for the logs.
class jit_settings {
 public:
  explicit jit_settings(const jit_options& given) : count(given.count) {
    require(count <= jit_options::most);
    for (unsigned i = 0; i < count; ++i) {
      names[i] = given.names[i];
      require(!points_to_lists(names[i]), CUDA_ERROR_NOT_SUPPORTED);
      std::uint64_t value = given.values[i];
      if (names[i] == CU_JIT_INFO_LOG_BUFFER) value = reinterpret_cast<std::uint64_t>(logs_.info);
      if (names[i] == CU_JIT_ERROR_LOG_BUFFER) value = reinterpret_cast<std::uint64_t>(logs_.errors);
      if (names[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES || names[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        value = std::min<std::uint64_t>(static_cast<unsigned>(value), jit_options::log_bytes);
      values[i] = reinterpret_cast<void*>(value);
    }
  }
  jit_settings(const jit_settings&) = delete;
  jit_settings& operator=(const jit_settings&) = delete;

  /// Gives the client what the compiler wrote, then throws `status` if it is a failure.
  void report(int status, jit_options& options, jit_logs* logs, std::uint32_t with_logs) const {
    options.count = count;
    for (unsigned i = 0; i < count; ++i) {
      const bool ours = names[i] == CU_JIT_INFO_LOG_BUFFER || names[i] == CU_JIT_ERROR_LOG_BUFFER;
      options.names[i] = names[i];
      options.values[i] = ours ? 0 : reinterpret_cast<std::uint64_t>(values[i]);
    }
    if (logs != nullptr && with_logs != 0) *logs = logs_;
    check(status);
  }

  unsigned count;
  CUjit_option names[jit_options::most]{};
  void* values[jit_options::most]{};

 private:
  static bool points_to_lists(CUjit_option name) {
    return name == CU_JIT_GLOBAL_SYMBOL_NAMES || name == CU_JIT_GLOBAL_SYMBOL_ADDRESSES ||
           name == CU_JIT_REFERENCED_KERNEL_NAMES || name == CU_JIT_REFERENCED_VARIABLE_NAMES ||
           name >= CU_JIT_NUM_OPTIONS;
  }

  jit_logs logs_{};
};

}  // namespace

void operation::load_code(CUmodule* module, code_hash hash, sent_bytes image, jit_options* options,
                          jit_logs* logs, std::uint32_t with_logs, CUfunction* functions,
                          found_function* found, std::uint32_t count, const std::byte* names,
                          std::uint32_t size) {
  auto code = std::make_shared<std::vector<std::byte>>(
      image.size == 0 ? find_code(settings().code_cache, hash) : receive_at_most(most_code_bytes));
  require(!code->empty(), CUDA_ERROR_FILE_NOT_FOUND);
  // The driver takes no length, so the image must not claim more than there is.
  require(image_size(code->data(), code->size()) <= code->size(), CUDA_ERROR_INVALID_IMAGE);

  jit_settings jit(*options);
  const int status = YOKE_REAL(cuModuleLoadDataEx)(module, code->data(), jit.count, jit.names, jit.values);
  jit.report(status, *options, logs, with_logs);
  if (image.size != 0) keep_code(settings().code_cache, *code);
  id_of(handle_kind::module, *module, id_of(handle_kind::context, current_tools()->context));
  if (count != 0) status_of([&] { find_functions(functions, found, count, *module, names, size); });
}

void operation::open_linker(CUlinkState* linker, const jit_options* options) {
  // The linker writes to these for as long as it lives.
  const auto jit = std::make_shared<jit_settings>(*options);
  YOKE_CALL(cuLinkCreate, jit->count, jit->names, jit->values, linker);
  attach(id_of(handle_kind::linker, *linker), jit);
}

void operation::link_add(CUlinkState linker, CUjitInputType type, const char* name, sent_bytes input,
                         const jit_options* for_input, jit_options* options, jit_logs* logs,
                         std::uint32_t with_logs) {
  std::vector<std::byte> code = receive_at_most(most_code_bytes);
  code.push_back(std::byte{0});  // PTX need not come with its end.
  jit_settings jit(*for_input);
  const int status =
      YOKE_REAL(cuLinkAddData)(linker, type, code.data(), input.size, name, jit.count, jit.names, jit.values);
  attached<jit_settings>(handle_kind::linker, linker)->report(status, *options, logs, with_logs);
}

void operation::link_complete(CUlinkState linker, fetched_bytes image, std::uint64_t* size,
                              jit_options* options, jit_logs* logs, std::uint32_t with_logs) {
  void* code = nullptr;
  const int status = YOKE_REAL(cuLinkComplete)(linker, &code, size);
  attached<jit_settings>(handle_kind::linker, linker)->report(status, *options, logs, with_logs);
  require(*size <= image.size, CUDA_ERROR_OUT_OF_MEMORY);
  deliver({static_cast<const std::byte*>(code), *size});
}

void operation::close_linker(CUlinkState linker) { YOKE_CALL(cuLinkDestroy, linker); }

}  // namespace yoke::remote
