// What `yoke devices` prints.
#pragma once

#include <string>
#include <vector>
#include <yoke/runtime.hpp>

namespace yoke::cli {

/// A row for each device, then a line on why each unusable one is so.
std::string devices_table(const std::vector<device_info>& all);

/// `{"devices": [...]}`, in bytes and bytes a second. Every device has every key, null where it does not
/// apply.
std::string devices_json(const std::vector<device_info>& all);

}  // namespace yoke::cli
