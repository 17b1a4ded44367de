#include "worker/output.hpp"

#include <unistd.h>

#include <string>
#include <utility>

#include "api/lasting.hpp"
#include "worker/session.hpp"

namespace yoke::remote {
namespace {

template <int Descriptor>
struct kept {
  std::string text;
};

template <int Descriptor>
std::FILE* open_kept() {
  const auto write = [](void*, const char* text, std::size_t size) {
    const locked<kept<Descriptor>> output;
    if (output->text.size() + size <= most_output_bytes) output->text.append(text, size);
    return static_cast<ssize_t>(size);
  };
  std::FILE* const stream = fopencookie(nullptr, "w", {nullptr, write, nullptr, nullptr});
  if (stream == nullptr) throw std::bad_alloc();
  std::setvbuf(stream, nullptr, _IONBF, 0);
  return stream;
}

template <int Descriptor>
void send_kept() {
  const locked<kept<Descriptor>> output;
  if (output->text.empty()) return;
  tell(notice::kind::output, Descriptor, std::as_bytes(std::span(output->text)));
  output->text = {};
}

}  // namespace

captured_output::captured_output()
    : out_(std::exchange(stdout, open_kept<STDOUT_FILENO>())),
      errors_(std::exchange(stderr, open_kept<STDERR_FILENO>())) {}

captured_output::~captured_output() {
  stdout = out_;
  stderr = errors_;
}

void send_output() {
  send_kept<STDOUT_FILENO>();
  send_kept<STDERR_FILENO>();
}

}  // namespace yoke::remote
