// cuDNN's backend: descriptors with typed attributes. A variant pack stays on the client until a plan runs.
#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>
#include <vector>

#include "api/lasting.hpp"
#include "client/addresses.hpp"
#include "client/allocations.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/number_types.hpp"
#include "cudnn_calls.hpp"

namespace yoke::remote {
namespace {

using name_type = cudnnBackendAttributeName_t;
using value_type = cudnnBackendAttributeType_t;

struct variant_pack {
  std::vector<std::int64_t> ids;
  std::vector<std::uint64_t> pointers;
  std::vector<std::uint64_t> workspace{0};
  bool finalized = false;

  /// Calls `use` with the elements of an attribute.
  template <class F>
  void with(name_type name, value_type type, F use) {
    require(type == (name == CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS ? CUDNN_TYPE_INT64 : CUDNN_TYPE_VOID_PTR));
    if (name == CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS) return use(ids);
    if (name == CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS) return use(pointers);
    if (name != CUDNN_ATTR_VARIANT_PACK_WORKSPACE) refuse("a variant pack cannot have this attribute");
    use(workspace);
  }
};

/// What running a plan needs to know of the descriptors that led to it.
struct descriptor_notes {
  cudnnBackendDescriptorType_t type{};
  std::unique_ptr<variant_pack> pack;

  // Of a tensor.
  std::int64_t id = 0;
  std::int64_t elements = 1;
  int numbers = 0;
  bool by_value = false;

  /// The bytes in each tensor that is passed by value, by its id.
  std::map<std::int64_t, std::size_t> values;
  bool from_text = false;  ///< So `values` is not known.

  void note(name_type name, const void* given, std::size_t count) {
    const auto* const wide = static_cast<const std::int64_t*>(given);
    if (name == CUDNN_ATTR_TENSOR_UNIQUE_ID) id = *wide;
    if (name == CUDNN_ATTR_TENSOR_DATA_TYPE) numbers = *static_cast<const int*>(given);
    if (name == CUDNN_ATTR_TENSOR_IS_BY_VALUE) by_value = *static_cast<const char*>(given) != 0;
    if (name == CUDNN_ATTR_TENSOR_DIMENSIONS)
      elements = std::accumulate(wide, wide + count, 1L, std::multiplies());
    if (name == CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION) from_text = true;
  }
};

struct descriptors : std::unordered_map<const void*, descriptor_notes> {
  descriptor_notes& named(const void* handle) {
    const auto found = find(handle);
    require(found != end());
    return found->second;
  }

  void pass_values(const void* from, const void* to) {
    if (from != nullptr && to != nullptr)
      named(to).values.insert(named(from).values.begin(), named(from).values.end());
  }
};

std::uint32_t checked_size(std::int64_t count, std::size_t each) {
  require(count >= 0 && static_cast<std::uint64_t>(count) <= most_message_bytes / each);
  return static_cast<std::uint32_t>(count * each);
}

void run(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, cudnnBackendDescriptor_t pack,
         dnn_action action, cudaGraph_t graph) {
  variant_pack given;
  std::vector<dnn_value> values;
  {
    const locked<descriptors> all;
    const descriptor_notes& planned = all->named(plan);
    require(all->named(pack).pack != nullptr);
    given = *all->named(pack).pack;
    require(given.finalized, library_status(CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED));
    values.resize(given.ids.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::uint64_t& pointer = given.pointers[i];
      if (pointer == 0) continue;
      if (const auto found = planned.values.find(given.ids[i]); found != planned.values.end()) {
        if (found->second > sizeof values[i].bytes)
          refuse("a tensor that is passed by value must be one number");
        values[i].is_given = 1;
        std::memcpy(values[i].bytes, std::bit_cast<const void*>(std::exchange(pointer, 1)), found->second);
      } else if (planned.from_text && !is_reserved(pointer) && !allocation_at(pointer)) {
        refuse("a plan that was read from JSON cannot take a tensor by value");
      }
    }
  }
  server::dnn_run(handle, plan, action, graph, given.ids.data(), given.pointers.data(), values.data(),
                  static_cast<std::uint32_t>(values.size()), std::bit_cast<void*>(given.workspace[0]));
}

/// Runs `use` and returns true, if this is a variant pack.
template <class F>
bool if_pack(const void* handle, F use) {
  const locked<descriptors> all;
  variant_pack* const pack = all->named(handle).pack.get();
  if (pack != nullptr) use(*pack);
  return pack != nullptr;
}

cudnnBackendDescriptorType_t type_of(const void* handle) { return locked<descriptors>()->named(handle).type; }

}  // namespace

void api::cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t* handle) {
  descriptor_notes made;
  made.type = type;
  if (type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR) {
    made.pack = std::make_unique<variant_pack>();
    result(handle) = made.pack.get();
  } else {
    server::cudnnBackendCreateDescriptor(type, handle);
  }
  locked<descriptors>()->emplace(*handle, std::move(made));
}

void api::cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t handle) {
  if (handle == nullptr || type_of(handle) != CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
    server::cudnnBackendDestroyDescriptor(handle);
  locked<descriptors>()->erase(handle);
}

void api::cudnnBackendFinalize(cudnnBackendDescriptor_t handle) {
  if (if_pack(handle, [](variant_pack& pack) {
        require(!pack.ids.empty() && pack.ids.size() == pack.pointers.size());
        pack.finalized = true;
      }))
    return;
  // A plan loads code, and so can fail where its like did not.
  const insisting unsure(type_of(handle) == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  server::cudnnBackendFinalize(handle);
  const locked<descriptors> all;
  descriptor_notes& done = all->named(handle);
  if (done.by_value) done.values[done.id] = done.elements * tensor_type(done.numbers).bytes();
}

void api::cudnnBackendSetAttribute(cudnnBackendDescriptor_t handle, name_type name, value_type type,
                                   std::int64_t count, const void* elements) {
  const std::uint32_t number = checked_size(count, 1);
  if (if_pack(handle, [&](variant_pack& pack) {
        require(!pack.finalized && elements != nullptr &&
                (name != CUDNN_ATTR_VARIANT_PACK_WORKSPACE || count == 1));
        pack.with(name, type, [&](auto& kept) {
          kept.resize(number);
          std::memcpy(kept.data(), elements, std::span(kept).size_bytes());
        });
      }))
    return;
  if (type == CUDNN_TYPE_HANDLE) {
    require(count == 1 && elements != nullptr);
    return server::dnn_set_handle(handle, name, *static_cast<const cudnnHandle_t*>(elements));
  }
  if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    server::dnn_set_values(handle, name, type, static_cast<const std::byte*>(elements),
                           checked_size(count, bytes_in(type)));
    if (elements != nullptr && count != 0) locked<descriptors>()->named(handle).note(name, elements, number);
    return;
  }
  const std::span others(static_cast<const cudnnBackendDescriptor_t*>(elements),
                         elements == nullptr ? 0 : number);
  server::dnn_set_descriptors(handle, name, others.data(), number);
  const locked<descriptors> all;
  for (const void* each : others) all->pass_values(each, handle);
}

void api::cudnnBackendGetAttribute(cudnnBackendDescriptor_t handle, name_type name, value_type type,
                                   std::int64_t room, std::int64_t* count, void* elements) {
  const std::uint32_t number = checked_size(room, 1);
  std::int64_t found = 1;
  const auto copy_out = [&](const void* from, std::size_t each) {
    if (elements != nullptr && std::min(found, room) > 0)
      std::memcpy(elements, from, std::min(found, room) * each);
    set_if_wanted(count, found);
  };
  if (if_pack(handle, [&](variant_pack& pack) {
        pack.with(name, type, [&](const auto& kept) {
          found = std::ssize(kept);
          copy_out(kept.data(), sizeof kept[0]);
        });
      }))
    return;
  if (type == CUDNN_TYPE_HANDLE) {
    cudnnHandle_t owner = nullptr;
    server::dnn_get_handle(handle, name, &owner);
    return copy_out(static_cast<const void*>(&owner), sizeof(void*));
  }
  if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    std::vector<std::byte> values(checked_size(room, bytes_in(type)) + 1);
    // A kernel cache fills as plans are made.
    const insisting changing(type_of(handle) == CUDNN_BACKEND_KERNEL_CACHE_DESCRIPTOR);
    server::dnn_get_values(handle, name, type, elements == nullptr ? nullptr : values.data(),
                           static_cast<std::uint32_t>(values.size() - 1), &found);
    return copy_out(values.data(), bytes_in(type));
  }
  const std::span others(static_cast<const cudnnBackendDescriptor_t*>(elements),
                         elements == nullptr ? 0 : number);
  server::dnn_get_descriptors(handle, name, others.data(), number, &found);
  set_if_wanted(count, found);
  const locked<descriptors> all;
  for (const void* each : others) all->pass_values(handle, each);
}

void api::cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                              cudnnBackendDescriptor_t pack) {
  run(handle, plan, pack, dnn_action::execute, nullptr);
}

void api::cudnnBackendPopulateCudaGraph(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                        cudnnBackendDescriptor_t pack, cudaGraph_t graph) {
  const insisting depends_on_the_graph;
  run(handle, plan, pack, dnn_action::populate_graph, graph);
}

void api::cudnnBackendUpdateCudaGraph(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                      cudnnBackendDescriptor_t pack, cudaGraph_t graph) {
  const insisting depends_on_the_graph;
  run(handle, plan, pack, dnn_action::update_graph, graph);
}

}  // namespace yoke::remote
