// What `yoke devices` prints for machines other than this one.
#include "devices.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace yoke::cli {
namespace {

std::vector<device_info> server() {
  return {{device_kind::cpu, "cpu", "Xeon 8480", "avx512", 16, 128ULL << 30, 0, 0, ""},
          {device_kind::gpu, "gpu0", "NVIDIA H100", "sm_90", 132, 159ULL << 29, 55.04e9, 12.5e6, ""},
          {device_kind::gpu, "gpu1", "", "", 0, 0, 0, 0, "it is \"busy\""}};
}

TEST(devices_command, table_is_aligned_and_explains_problems) {
  EXPECT_EQ(devices_table(server()),
            "Device  Name         Cores  Instructions     Memory     Upload   Download  Usable\n"
            "cpu     Xeon 8480       16  avx512        128.0 GiB          -          -  yes\n"
            "gpu0    NVIDIA H100    132  sm_90          79.5 GiB  55.0 GB/s  12.5 MB/s  yes\n"
            "gpu1    -                -  -                     -          -          -  no\n"
            "\n"
            "gpu1: it is \"busy\"\n");
}

TEST(devices_command, table_has_no_notes_without_problems) {
  EXPECT_TRUE(devices_table({server()[0]}).ends_with("yes\n"));
}

TEST(devices_command, json_has_every_key_for_every_device) {
  const auto list = nlohmann::json::parse(devices_json(server())).at("devices");
  ASSERT_EQ(list.size(), 3U);
  EXPECT_EQ(list[0].at("kind"), "cpu");
  EXPECT_EQ(list[1],
            nlohmann::json::parse(R"({"id": "gpu0", "kind": "gpu", "name": "NVIDIA H100", "cores": 132,
      "instructions": "sm_90", "memory": 85362475008, "upload_rate": 55.04e9, "download_rate": 12.5e6,
      "usable": true, "problem": null})"));
  EXPECT_EQ(list[2], nlohmann::json::parse(R"({"id": "gpu1", "kind": "gpu", "name": null, "cores": null,
      "instructions": null, "memory": null, "upload_rate": null, "download_rate": null,
      "usable": false, "problem": "it is \"busy\""})"));
}

}  // namespace
}  // namespace yoke::cli
