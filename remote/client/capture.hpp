// Stream capture.
#pragma once

namespace yoke::remote {

struct stream;

/// Whether any stream in the process is capturing. While none is, the server need not be asked.
bool any_capture();
bool is_capturing(stream& asked);

/// For a stream that has been destroyed.
void forget_capture(const stream& of);

}  // namespace yoke::remote
