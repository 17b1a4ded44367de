// Stream capture.
#pragma once

namespace yoke::remote {

struct stream;

/// Whether any stream in the process is capturing. While none is, the server need not be asked.
bool any_capture();
bool is_capturing(stream& asked);

/// After a call that may have begun, joined, spoilt or ended a capture. Until then, statuses are remembered.
void doubt_captures();

/// For a stream that has been destroyed.
void forget_capture(const stream& of);

}  // namespace yoke::remote
