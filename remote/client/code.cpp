#include "client/code.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "api/code_hash.hpp"
#include "api/image.hpp"
#include "api/lasting.hpp"
#include "client/capture.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/memory.hpp"

namespace yoke::remote {
namespace {

struct registry {
  std::unordered_map<const void*, std::unique_ptr<code_library>> libraries;
  std::unordered_map<const void*, const kernel*> kernels;
  std::unordered_map<const void*, std::shared_ptr<const function>> functions;
  std::map<std::pair<const kernel*, const context*>, CUfunction> loaded;
  std::map<std::pair<CUmodule, std::string>, CUfunction> by_name;
  std::map<CUmodule, context*> retired;

  template <class F>
  void forget_functions(F doomed) {
    std::erase_if(functions, [&](const auto& each) { return doomed(*each.second); });
    const auto is_gone = [&](const auto& each) { return !functions.contains(each.second); };
    std::erase_if(loaded, is_gone);
    std::erase_if(by_name, is_gone);
  }
};

function with_layout(function made, const found_function& found) {
  made.facts = found.facts;
  if (made.facts.parameters > most_argument_bytes) throw protocol_error("a kernel has too many parameters");
  if (made.facts.parameters > std::size(found.layout)) {
    made.layout.resize(found.facts.parameters);
    server::describe_function(made.handle, &made.facts, made.layout.data(), found.facts.parameters);
  } else {
    made.layout.assign(found.layout, found.layout + made.facts.parameters);
  }
  for (const kernel_parameter& each : made.layout) {
    if (std::uint64_t{each.offset} + each.size > std::min(packed_size(made.layout), most_argument_bytes))
      throw protocol_error("a kernel's parameters do not fit");
  }
  return made;
}

std::shared_ptr<const function> known_function(CUmodule module, const char* name) {
  const locked<registry> all;
  const auto found = all->by_name.find({module, name});
  return found == all->by_name.end() ? nullptr : all->functions.at(found->second);
}

/// Kernels of one module, to be asked for at once. Only the first must exist.
struct lookup {
  void add(const char* name, const kernel* source) {
    wanted.push_back({nullptr, &current_context(), {}, {}, nullptr, name, source});
    names.append(name).push_back('\0');
    handles.emplace_back();
    found.emplace_back();
  }

  /// A small library's other kernels come along, which saves each a round trip. A large one's would cost the
  /// server the loading of code that may never run. The library must be locked.
  void add_companions(const kernel& first, CUmodule module) {
    constexpr std::size_t small_library = 64;
    if (first.library.kernels.size() > small_library) return;
    for (const auto& [name, each] : first.library.kernels) {
      if (&each != &first && !known_function(module, name.c_str())) add(name.c_str(), &each);
    }
  }

  [[nodiscard]] std::uint32_t count() const { return static_cast<std::uint32_t>(wanted.size()); }
  [[nodiscard]] const std::byte* text() const { return reinterpret_cast<const std::byte*>(names.data()); }
  [[nodiscard]] std::uint32_t text_size() const { return static_cast<std::uint32_t>(names.size()); }

  void note_answers(CUmodule module) const {
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (handles[i] == nullptr) continue;
      function made = wanted[i];
      made.handle = handles[i];
      made.module = module;
      made = with_layout(made, found[i]);
      const locked<registry> all;
      made.name = all->by_name.try_emplace({module, made.name}, made.handle).first->first.second.c_str();
      all->functions.try_emplace(made.handle, std::make_shared<function>(made));
    }
  }

  std::vector<function> wanted;
  std::string names;
  std::vector<CUfunction> handles;
  std::vector<found_function> found;
};

void unload_retired() {
  const auto retired = std::exchange(locked<registry>()->retired, {});
  for (const auto& [module, owner] : retired) {
    const aimed at(*owner);
    status_of([&, gone = module] { unload_module(gone); });
  }
}

}  // namespace

CUmodule load_module(const void* image, jit_options& options, jit_logs* logs, const kernel* first) {
  require(image != nullptr);
  const std::span code(static_cast<const std::byte*>(image), image_size(image));
  require(code.size() <= most_code_bytes, CUDA_ERROR_INVALID_IMAGE);
  const aimed at(current_context());
  if (!any_capture()) unload_retired();

  lookup asked;
  if (first != nullptr) {
    asked.add(first->name.c_str(), first);
    asked.add_companions(*first, nullptr);
  }
  CUmodule module = nullptr;
  const auto load = [&](const code_hash& hash, sent_bytes sent) {
    return status_of([&] {
      server::load_code(&module, hash, sent, &options, logs, logs == nullptr ? 0 : 1, asked.handles.data(),
                        asked.found.data(), asked.count(), asked.text(), asked.text_size());
    });
  };
  int status =
      code.size() < least_cached_code ? CUDA_ERROR_FILE_NOT_FOUND : load(hash_of(code), {nullptr, 0});
  if (status == CUDA_ERROR_FILE_NOT_FOUND) status = load({}, {code.data(), code.size()});
  check(status);
  asked.note_answers(module);
  return module;
}

void unload_module(CUmodule module) {
  server::cuModuleUnload(module);
  locked<registry>()->forget_functions([&](const function& each) { return each.module == module; });
}

CUmodule code_library::module_in(context& user, const kernel* first) {
  const std::lock_guard lock(mutex);
  if (const auto found = modules.find(&user); found != modules.end()) return found->second;
  require(image != nullptr, CUDA_ERROR_INVALID_HANDLE);
  if (!managed.empty() && !modules.empty())
    refuse("code with __managed__ variables can be used on one remote GPU only");
  const aimed at(user);
  jit_options used = options;
  CUmodule module = load_module(image, used, nullptr, first);
  for (const managed_variable& each : managed) {
    CUdeviceptr address = 0;
    std::size_t size = 0;
    server::cuModuleGetGlobal(&address, &size, module, each.name);
    *each.host_pointer = adopt_managed_variable({address, size}, user);
  }
  return modules[&user] = module;
}

kernel& code_library::kernel_named(const char* name, const void* host_function) {
  const std::lock_guard lock(mutex);
  kernel& named = kernels.try_emplace(name, kernel{*this, name, host_function}).first->second;
  const locked<registry> all;
  all->kernels[&named] = &named;
  // An inline or template kernel may be in several libraries. The first is the likeliest to stay.
  if (host_function != nullptr) all->kernels.try_emplace(host_function, &named);
  return named;
}

void code_library::retire() {
  const std::lock_guard lock(mutex);
  const locked<registry> all;
  for (const auto& [name, each] : kernels) {
    all->kernels.erase(&each);
    if (const auto found = all->kernels.find(each.host_function);
        found != all->kernels.end() && found->second == &each)
      all->kernels.erase(found);
  }
  for (const auto& [owner, module] : std::exchange(modules, {})) all->retired[module] = owner;
  image = nullptr;
  own_image = {};
}

code_library& add_library() {
  auto made = std::make_unique<code_library>();
  return *locked<registry>()->libraries.emplace(made.get(), std::move(made)).first->second;
}

code_library& find_library(const void* handle) {
  const locked<registry> all;
  const auto found = all->libraries.find(handle);
  require(found != all->libraries.end(), CUDA_ERROR_INVALID_HANDLE);
  return *found->second;
}

const kernel* find_kernel(const void* handle) {
  const locked<registry> all;
  const auto found = all->kernels.find(handle);
  return found == all->kernels.end() ? nullptr : found->second;
}

std::shared_ptr<const function> function_in(CUmodule module, const char* name, const kernel* source) {
  require(name != nullptr);
  if (std::shared_ptr<const function> known = known_function(module, name)) return known;
  lookup asked;
  asked.add(name, source);
  if (source != nullptr) {
    const std::lock_guard lock(source->library.mutex);
    asked.add_companions(*source, module);
  }
  server::find_functions(asked.handles.data(), asked.found.data(), asked.count(), module, asked.text(),
                         asked.text_size());
  asked.note_answers(module);
  std::shared_ptr<const function> made = known_function(module, name);
  if (!made) throw protocol_error("a kernel was neither found nor refused");
  return made;
}

std::shared_ptr<const function> find_function(const void* handle, context* user) {
  const kernel* const source = find_kernel(handle);
  if (source != nullptr && user == nullptr) user = &current_context();
  {
    const locked<registry> all;
    if (source != nullptr) {
      if (const auto found = all->loaded.find({source, user}); found != all->loaded.end())
        return all->functions.at(found->second);
    } else if (const auto found = all->functions.find(handle); found != all->functions.end()) {
      return found->second;
    }
  }
  if (source == nullptr)
    throw status_error(handle == nullptr && entered_runtime() ? int{cudaErrorInvalidDeviceFunction}
                                                              : CUDA_ERROR_INVALID_HANDLE);
  const aimed at(*user);
  std::shared_ptr<const function> made =
      function_in(source->library.module_in(*user, source), source->name.c_str(), source);
  locked<registry>()->loaded[{source, user}] = made->handle;
  return made;
}

void note_attribute(const function& changed, CUfunction_attribute name, int value) {
  auto now = std::make_shared<function>(changed);
  now->facts.attributes[name] = value;
  now->settings = std::hash<std::string>()(key_of(now->facts));
  locked<registry>()->functions[changed.handle] = now;
}

void forget_code_in(const context& closed) {
  std::vector<code_library*> libraries;
  {
    const locked<registry> all;
    all->forget_functions([&](const function& each) { return each.owner == &closed; });
    std::erase_if(all->retired, [&](const auto& each) { return each.second == &closed; });
    for (const auto& [handle, each] : all->libraries) libraries.push_back(each.get());
  }
  for (code_library* each : libraries) {
    const std::lock_guard lock(each->mutex);
    std::erase_if(each->modules, [&](const auto& loaded) { return loaded.first == &closed; });
  }
}

}  // namespace yoke::remote
