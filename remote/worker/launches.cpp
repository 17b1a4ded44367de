#include "worker/launches.hpp"

#include <algorithm>

#include "worker/cuda.hpp"
#include "worker/handles.hpp"

namespace yoke::remote {
namespace {

/// The attributes are the worker's own copy, and their events become real.
CUlaunchConfig configure(const launch_shape& shape, const CUlaunchAttribute* attributes, std::uint32_t count,
                         CUstream stream) {
  require(attributes != nullptr || count == 0);
  const std::span all(const_cast<CUlaunchAttribute*>(attributes), count);
  for (CUlaunchAttribute& each : all) {
    require(each.id != CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, CUDA_ERROR_NOT_SUPPORTED);
    if (CUevent* const event = event_in(each.id, each.value)) to_real(handle_kind::event, *event);
  }
  return config_of(shape, stream, all);
}

}  // namespace

std::vector<kernel_parameter> layout_of(CUfunction function) {
  std::vector<kernel_parameter> layout;
  std::size_t offset = 0;
  std::size_t size = 0;
  while (YOKE_REAL(cuFuncGetParamInfo)(function, layout.size(), &offset, &size) == CUDA_SUCCESS)
    layout.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)});
  return layout;
}

void point_to_arguments(CUfunction function, std::span<const std::byte> arguments,
                        std::vector<void*>& pointers) {
  // The last kernel's layout, for as long as its handle lives.
  thread_local std::pair<CUfunction, std::weak_ptr<std::vector<kernel_parameter>>> last;
  auto layout = last.first == function ? last.second.lock() : nullptr;
  if (!layout) {
    layout = attached<std::vector<kernel_parameter>>(handle_kind::function, function);
    last = {function, layout};
  }
  require(arguments.size() == packed_size(*layout) && (arguments.data() != nullptr || arguments.empty()));
  pointers.clear();
  for (const kernel_parameter& each : *layout)
    pointers.push_back(const_cast<std::byte*>(&arguments[each.offset]));
}

void operation::find_functions(CUfunction* functions, found_function* found, std::uint32_t count,
                               CUmodule module, const std::byte* names, std::uint32_t size) {
  require(functions != nullptr && found != nullptr && names != nullptr);
  std::string_view left(reinterpret_cast<const char*>(names), size);
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::size_t end = left.find('\0');
    require(end != std::string_view::npos);
    const int status = status_of([&] {
      CUfunction function = nullptr;
      YOKE_CALL(cuModuleGetFunction, &function, module, left.data());
      id_of(handle_kind::function, function, id_of(handle_kind::module, module));
      describe_function(function, &found[i].facts, found[i].layout, std::size(found[i].layout));
      functions[i] = function;
    });
    if (i == 0) check(status);
    left.remove_prefix(end + 1);
  }
}

void operation::describe_function(CUfunction function, function_facts* facts, kernel_parameter* layout,
                                  std::uint32_t room) {
  require(function != nullptr && (layout != nullptr || room == 0));
  for (int name = 0; name < function_facts::known_attributes; ++name)
    YOKE_CALL(cuFuncGetAttribute, &facts->attributes[name], static_cast<CUfunction_attribute>(name),
              function);
  const auto found = std::make_shared<std::vector<kernel_parameter>>(layout_of(function));
  facts->parameters = static_cast<std::uint32_t>(found->size());
  std::copy_n(found->begin(), std::min(room, facts->parameters), layout);
  attach(id_of(handle_kind::function, function), found);
}

void operation::launch(CUfunction function, launch_shape shape, const CUlaunchAttribute* attributes,
                       std::uint32_t count, const std::byte* arguments, std::uint32_t size, CUstream stream) {
  thread_local std::vector<void*> pointers;
  point_to_arguments(function, {arguments, size}, pointers);
  const CUlaunchConfig config = configure(shape, attributes, count, stream);
  YOKE_CALL(cuLaunchKernelEx, &config, function, pointers.empty() ? nullptr : pointers.data(), nullptr);
}

void operation::count_clusters(int* result, int potential_size, CUfunction function, launch_shape shape,
                               const CUlaunchAttribute* attributes, std::uint32_t count) {
  const CUlaunchConfig config = configure(shape, attributes, count, nullptr);
  potential_size != 0 ? YOKE_CALL(cuOccupancyMaxPotentialClusterSize, result, function, &config)
                      : YOKE_CALL(cuOccupancyMaxActiveClusters, result, function, &config);
}

}  // namespace yoke::remote
