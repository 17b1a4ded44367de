// In place of ucx_pipe.cpp, in a build without UCX's headers. No pipe can be made.
#include "wire/ucx_pipe.hpp"

namespace yoke::remote {

void ucx_pipe::check(const std::string&) {
  throw connection_error("this copy of Yoke was built without UCX's headers (libucx-dev)");
}

// NOLINTBEGIN(readability-convert-member-functions-to-static)
ucx_pipe::ucx_pipe(const std::string& interface) { check(interface); }
std::span<std::byte> ucx_pipe::buffer() const { return {}; }
std::vector<std::byte> ucx_pipe::address() const { return {}; }
void ucx_pipe::connect(std::span<const std::byte>) {}
void ucx_pipe::send(std::size_t) {}
void ucx_pipe::receive(std::size_t) {}
bool ucx_pipe::progress() { return false; }
bool ucx_pipe::is_done() const { return state_ == nullptr; }
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace yoke::remote
