// What kernels print. The driver writes it to this process's C streams.
#pragma once

#include <cstdio>

namespace yoke::remote {

/// While it lives, `stdout` and `stderr` are kept for the client.
class captured_output {
 public:
  captured_output();
  captured_output(const captured_output&) = delete;
  captured_output& operator=(const captured_output&) = delete;
  ~captured_output();

 private:
  std::FILE* out_;
  std::FILE* errors_;
};

void send_output();

}  // namespace yoke::remote
