#include "client/library_calls.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>

#include "api/lasting.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/library_objects.hpp"

namespace yoke::remote {
namespace {

std::atomic<std::uint64_t> serials{0};

template <class T>
T read(const void* place, std::size_t size = sizeof(T)) {  // NOLINT(bugprone-sizeof-expression)
  T value{};
  std::memcpy(static_cast<void*>(&value), place, size);
  return value;
}

std::uint64_t mixed(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t both[] = {a, b};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(both), sizeof both});
}

void open(gpu_server& host, std::size_t place) {
  if (host.has_opened[place]) return;
  const maths_library& wanted = *maths_libraries[place];
  std::string variables;
  for (const char* name : library_variables) {
    if (const char* const value = std::getenv(name)) variables.append(name).append("=").append(value) += '\n';
  }
  char why_not[512] = {};
  server::open_library(static_cast<std::uint32_t>(place), wanted.hash, variables.c_str(), why_not,
                       sizeof why_not - 1);
  if (*why_not != 0) say_once(host.calls.wire().peer() + " cannot run " + wanted.title + ": " + why_not);
  require(*why_not == 0, CUDA_ERROR_SHARED_OBJECT_INIT_FAILED);
  host.has_opened[place] = true;
}

/// Puts ids for objects and bytes for scalars, works out what makes the call a repeat, and notes its effect.
class library_call {
 public:
  library_call(std::uint16_t function, const void* const* arguments)
      : function_(function), called_(*find_signature(function)), given_(arguments) {
    shape_.reserve(256);
    const locked<library_objects> all;
    for (std::size_t i = 0; i < called_.parameters.size(); ++i) {
      sent_[i] = arguments[i];
      described(i).is_object() ? take_objects(*all, i) : take(*all, i);
    }
  }

  void run() {
    context* const in = choose_context();
    gpu_server& host = in != nullptr ? in->gpu.host : server_without_context();
    if (host_ != nullptr && host_ != &host) refuse_mixed_servers();
    const aimed at = in != nullptr ? aimed(*in) : aimed(host);
    open(host, library_of(function_));
    if (created_) ids_[*created_] = host.new_handle();

    add(function_);
    add(number_of(&host));
    add(in == nullptr ? 0 : in->id());
    const std::uint64_t setting = std::hash<std::string>()(shape_);
    const insisting for_results(has_host_results_);
    forward(function_, sent_, key_of(mixed(setting, before_)));

    std::shared_ptr<stream> named = stream_ ? find_stream(*stream_) : nullptr;
    if (called_.work && !named && owner_ != nullptr)
      (works_in_ ? works_in_ : find_stream(CU_STREAM_LEGACY))->note_work();
    if (!has_effect_) return;
    const bool unique = called_.how == treatment::wait;
    const locked<library_objects> all;
    if (created_) enter_created(*all, host, called_.starts ? in : nullptr);
    for (std::size_t i = 0; i < called_.parameters.size(); ++i) {
      if (described(i).is_object()) note_effect(*all, i, unique ? ++serials : setting, named);
    }
  }

 private:
  [[nodiscard]] const parameter& described(std::size_t index) const { return called_.parameters[index]; }

  [[nodiscard]] std::uint64_t elements(const parameter& each) const {
    const auto counter = static_cast<std::uint8_t>(each.count);
    const std::uint64_t count = each.count < 0 ? 1 : count_in(described(counter), given_[counter]);
    require(count <= (each.is == role::generated ? most_host_work_bytes : most_message_bytes) / each.size);
    return count;
  }

  [[noreturn]] static void refuse_mixed_servers() {
    refuse("a descriptor works only on the server whose GPU was current when it was made");
  }

  /// A descriptor starts none, but the library may expect the thread's.
  [[nodiscard]] context* choose_context() const {
    if (owner_ != nullptr) return owner_;
    if (called_.starts) return &current_context();
    context* const current = context_in_use();
    return current != nullptr && (host_ == nullptr || host_ == &current->gpu.host) ? current : nullptr;
  }

  [[nodiscard]] gpu_server& server_without_context() const {
    if (host_ != nullptr) return *host_;
    return created_ ? device_at(0).host : servers().front();
  }

  void add(const void* bytes, std::size_t size) { shape_.append(static_cast<const char*>(bytes), size); }
  void add(std::uint64_t number) { add(&number, sizeof number); }

  /// Its alignment, and whether it is one that came before, as in a call that works in place.
  void add_operand(std::uint64_t address) {
    constexpr std::uint64_t full_alignment = 256;
    const std::span earlier(operands_, operand_count_);
    shape_.push_back(static_cast<char>(address == 0 ? -1 : std::countr_zero(address | full_alignment)));
    shape_.push_back(static_cast<char>(std::ranges::find(earlier, address) - earlier.begin()));
    if (operand_count_ < most_parameters) operands_[operand_count_++] = address;
  }

  /// Calls `visit` with the program's handle of each object in this argument.
  template <class F>
  void for_each_handle(std::size_t index, F visit) const {
    const parameter& each = described(index);
    if (each.is == role::out) return;
    const bool direct = each.is == role::handle || each.is == role::destroyed;
    const char* const handles =
        direct ? static_cast<const char*>(given_[index]) : read<const char*>(given_[index]);
    const std::uint64_t count = handles == nullptr ? 0 : elements(each);
    for (std::uint64_t i = 0; i < count; ++i) visit(read<std::uint64_t>(handles + i * each.size, each.size));
  }

  void take_objects(library_objects& all, std::size_t index) {
    const parameter& each = described(index);
    const bool changed = each.means == note::changed;
    has_effect_ = has_effect_ || changed || each.is == role::created || each.is == role::destroyed;
    if (each.is == role::created) {
      require(read<void*>(given_[index]) != nullptr);
      created_ = index;
      new_id_ = &ids_[index];
      sent_[index] = static_cast<const void*>(&new_id_);
      if (each.means == note::resident) mode_ = true;
      return;
    }
    // An array of handles is one of ids already, but a plan of cuFFT's is a small number.
    ids_[index] = 0;
    if (each.is == role::handle || each.is == role::destroyed) sent_[index] = &ids_[index];
    for_each_handle(index, [&](std::uint64_t handle) {
      require(handle != 0 || each.size == sizeof(void*), CUDA_ERROR_INVALID_HANDLE);
      if (handle == 0) return add(0);
      const library_object& found = all.named(handle);
      ids_[index] = found.id;
      if (changed) before_ = mixed(before_, found.content);
      add(changed || each.is == role::destroyed ? 1 : found.content);
      if (host_ != nullptr && host_ != found.host) refuse_mixed_servers();
      if (host_ == nullptr) on_gpu_ = found.scalars_on_gpu;
      host_ = found.host;
      if (owner_ != nullptr || found.owner == nullptr) return;
      owner_ = found.owner;
      if (called_.work) works_in_ = found.works_in;
    });
  }

  [[nodiscard]] number_type type_in(library_objects& all, std::int8_t source) const {
    const auto index = static_cast<std::uint8_t>(source);
    if (described(index).is_object()) {
      const auto handle = read<std::uint64_t>(given_[index]);
      return handle == 0 ? number_type{} : all.named(handle).numbers;
    }
    const int code = read<int>(given_[index]);
    if (described(index).means == note::data_type) return data_type(code);
    if (described(index).means == note::tensor_type) return tensor_type(code);
    // The matrices say whether a product is complex.
    number_type found = compute_type(code);
    for (std::size_t i = 0; i < called_.parameters.size(); ++i) {
      if (described(i).means == note::data_type) found.complex = data_type(read<int>(given_[i])).complex;
    }
    return found;
  }

  void take_scalar(library_objects& all, std::size_t index) {
    const parameter& each = described(index);
    const auto* const pointer = read<const void*>(given_[index]);
    number_type type = each.typed_by < 0 ? number_type{1} : type_in(all, each.typed_by);
    if (each.means == note::widened) type.part = std::max<std::uint8_t>(type.part, sizeof(float));
    const bool sized = !on_gpu_ && pointer != nullptr;
    scalars_[index] = {pointer, sized ? elements(each) * each.size * type.bytes() : 0, on_gpu_};
    sent_[index] = &scalars_[index];
    has_host_results_ = has_host_results_ || (sized && each.is != role::scalar);
    add_operand(sized ? 1 : number_of(pointer));
  }

  void take(library_objects& all, std::size_t index) {
    const parameter& each = described(index);
    const void* const argument = given_[index];
    if (each.means == note::mode) mode_ = on_gpu_ = read<int>(argument) != 0;
    if (each.means == note::slot) slot_ = read<std::uint32_t>(argument);
    if (each.is == role::scalar || each.is == role::scalar_result || each.is == role::generated)
      return take_scalar(all, index);
    if (each.kind == handle_kind::stream && each.is == role::handle) stream_ = read<CUstream>(argument);
    if (each.means == note::any || each.kind == handle_kind::stream || each.is == role::fetched) return;
    const bool is_pointer = each.is != role::value && each.is != role::handle;
    const char* const first = is_pointer ? read<const char*>(argument) : static_cast<const char*>(argument);
    if (is_pointer) shape_.push_back(first == nullptr ? '0' : '1');
    if (first == nullptr || each.is == role::out || each.is == role::scratch) return;
    if (each.means != note::operand) return add(first, elements(each) * each.size);
    for (std::uint64_t i = 0; i < elements(each); ++i) add_operand(read<std::uint64_t>(first + 8 * i));
  }

  void enter_created(library_objects& all, gpu_server& host, context* owner) const {
    const std::size_t index = created_.value_or(0);
    const std::size_t size = described(index).size;
    std::uint64_t handle = ids_[index];
    while (size < sizeof handle && (handle == 0 || handle > INT32_MAX || all.contains(handle)))
      handle = ++serials % INT32_MAX;
    library_object& made = all[handle];
    made.id = ids_[index];
    made.host = &host;
    made.owner = owner;
    std::memcpy(read<void*>(given_[index]), &handle, size);
  }

  void note_effect(library_objects& all, std::size_t index, std::uint64_t value,
                   const std::shared_ptr<stream>& named) const {
    const parameter& each = described(index);
    if (each.is == role::destroyed) for_each_handle(index, [&](std::uint64_t handle) { all.erase(handle); });
    if (each.is != role::created && each.means != note::changed) return;
    for_each_handle(index, [&](std::uint64_t handle) {
      if (handle == 0) return;
      library_object& changed = all.named(handle);
      changed.set(std::uint64_t{function_} << 32 | slot_, value = mixed(value, index));
      if (each.typed_by >= 0) changed.numbers = type_in(all, each.typed_by);
      changed.scalars_on_gpu = mode_.value_or(changed.scalars_on_gpu);
      if (!stream_) return;
      changed.given_stream = *stream_;
      changed.works_in = named;
    });
  }

  std::uint16_t function_;
  const signature& called_;
  const void* const* given_;
  const void* sent_[most_parameters];
  std::uint64_t ids_[most_parameters];
  bytes_somewhere scalars_[most_parameters];
  std::uint64_t* new_id_ = nullptr;

  // Of the call's objects.
  gpu_server* host_ = nullptr;
  context* owner_ = nullptr;
  std::shared_ptr<stream> works_in_;
  bool on_gpu_ = false;
  bool has_host_results_ = false;

  // What the call does to them.
  bool has_effect_ = false;
  std::optional<std::size_t> created_;
  std::optional<CUstream> stream_;
  std::optional<bool> mode_;
  std::uint32_t slot_ = 0;

  std::string shape_;         ///< All that could make it fail, or change its answer, but for `before_`.
  std::uint64_t before_ = 0;  ///< The content of the objects that it changes.
  std::uint64_t operands_[most_parameters];
  std::size_t operand_count_ = 0;
};

struct texts : std::set<std::string> {};

}  // namespace

void forward_to_library(std::uint16_t function, const void* const* arguments) {
  library_call(function, arguments).run();
}

int call_library(std::uint16_t function, const void* const* arguments) {
  return enter(function, false, [&] { forward_to_library(function, arguments); });
}

const char* kept_text(const short_text& text) {
  if (text.letters[0] == 0) return "the remote GPU cannot say";
  return locked<texts>()->emplace(text.letters, strnlen(text.letters, sizeof text.letters)).first->c_str();
}

}  // namespace yoke::remote
