// Events.
#pragma once

namespace yoke::remote {

struct context;

void forget_events_of(const context& closed);

}  // namespace yoke::remote
