// Finding sensors: in sysfs trees laid out as the kernel's are, and through the double of NVML.
#include <gtest/gtest.h>
#include <linux/perf_event.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "meter/sensor.hpp"
#include "system/fakes.hpp"

namespace yoke::detail {
namespace {

/// The ids, with + for those in the total and ! for those that cannot be read.
std::string listing(const std::vector<sensor>& sensors) {
  std::string text;
  for (const sensor& each : sensors) {
    text += (text.empty() ? "" : " ") + each.about.id +
            (!each.works()         ? "!"
             : each.about.in_total ? "+"
                                   : "");
  }
  return text;
}

bool mentions(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

struct sysfs : testing::Test, fake_root {
  void zone(const std::string& folder, const std::string& name, const std::string& energy = "5000000\n") {
    write("class/powercap/" + folder + "/name", name + "\n");
    write("class/powercap/" + folder + "/energy_uj", energy);
    write("class/powercap/" + folder + "/max_energy_range_uj", "262143328850\n");
  }
  void grace_meter(int number, const std::string& label) {
    const std::string folder = "class/hwmon/hwmon" + std::to_string(number) + "/device/";
    write(folder + "name", "power_meter\n");
    write(folder + "power1_oem_info", label + "\n");
    write(folder + "power1_average", std::to_string(number) + "000000\n");
    write(folder + "power1_average_interval", "50\n");
  }
  void ina3221(const std::string& monitor, const std::vector<std::string>& rails) {
    const std::string folder = "class/hwmon/" + monitor + "/";
    write(folder + "name", "ina3221\n");
    write(folder + "curr4_input", "1\n");
    for (std::size_t k = 1; k <= rails.size(); ++k) {
      write(folder + "in" + std::to_string(k) + "_label", rails[k - 1] + "\n");
      write(folder + "in" + std::to_string(k) + "_input", "5000\n");
      write(folder + "curr" + std::to_string(k) + "_input", "1200\n");
    }
  }
  std::vector<sensor> found() const { return host_sensors(path()); }
};

TEST_F(sysfs, without_sensors_says_why) {
  const auto sensors = found();
  EXPECT_EQ(listing(sensors), "cpu! dram!");
  EXPECT_TRUE(mentions(sensors[0].about.problem, "modprobe"));
}

TEST_F(sysfs, rapl_counts_packages_and_dram_once) {
  zone("intel-rapl:0", "package-0");
  zone("intel-rapl:0:0", "core");
  zone("intel-rapl:0:1", "uncore");
  zone("intel-rapl:0:2", "dram");
  zone("intel-rapl:1", "package-1");
  zone("intel-rapl:1:0", "dram");
  zone("intel-rapl:10", "psys");
  zone("intel-rapl-mmio:0", "package-0");
  write("class/hwmon/hwmon0/name", "amd_energy\n");
  write("class/hwmon/hwmon0/energy1_label", "Esocket0\n");
  write("class/hwmon/hwmon0/energy1_input", "1\n");
  const auto sensors = found();
  EXPECT_EQ(listing(sensors), "package0+ cores0 uncore0 dram0+ package1+ dram1+ psys0");
  EXPECT_DOUBLE_EQ(sensors[0].counter(), 5);
  EXPECT_DOUBLE_EQ(sensors[0].range, 262143.32885);
}

TEST_F(sysfs, an_unreadable_zone_names_its_file) {
  zone("intel-rapl:0", "package-0", "");
  const auto sensors = found();
  EXPECT_EQ(listing(sensors), "package0! dram!");
  EXPECT_TRUE(mentions(sensors[0].about.problem, "intel-rapl:0/energy_uj"));
}

TEST_F(sysfs, a_zone_for_root_alone_says_what_to_do) {
  namespace fs = std::filesystem;
  zone("intel-rapl:0", "package-0");
  fs::permissions(path(), fs::perms::all);
  for (const fs::path& each : fs::recursive_directory_iterator(path())) fs::permissions(each, fs::perms::all);
  fs::permissions(path() / "class/powercap/intel-rapl:0/energy_uj", fs::perms::none);
  const bool was_root = geteuid() == 0;
  if (was_root && seteuid(65534) != 0) GTEST_SKIP() << "root reads every file, and there is no other user";
  const auto sensors = found();
  ASSERT_TRUE(!was_root || seteuid(0) == 0);
  EXPECT_TRUE(mentions(sensors[0].about.problem, "chmod a+r")) << sensors[0].about.problem;
}

// The kernel's clock event stands in for RAPL's.
TEST_F(sysfs, perf_takes_over_from_unreadable_zones) {
  const std::string unit = "bus/event_source/devices/power/";
  write(unit + "type", std::to_string(PERF_TYPE_SOFTWARE));
  write(unit + "cpumask", "0-0\n");
  write(unit + "events/energy-pkg", "event=0x00\n");
  write(unit + "events/energy-pkg.scale", "2.3283064365386962890625e-10\n");
  if (const auto alone = found(); !alone[0].works()) {
    EXPECT_TRUE(mentions(alone[0].about.problem, "perf_event_paranoid"));
    GTEST_SKIP() << alone[0].about.problem;
  }
  zone("intel-rapl:0", "package-0", "");
  const auto sensors = found();
  ASSERT_EQ(listing(sensors), "package0+ dram!");
  EXPECT_EQ(sensors[0].about.source, "perf");
  const double before = sensors[0].counter();
  usleep(2000);
  EXPECT_GT(sensors[0].counter(), before);
}

TEST_F(sysfs, grace_counts_its_sockets) {
  grace_meter(1, "Module Power Socket 0");
  grace_meter(2, "Grace Power Socket 1");
  grace_meter(3, "CPU Power Socket 0");
  grace_meter(4, "Grace Power Socket 0");
  const auto sensors = found();
  EXPECT_EQ(listing(sensors), "rail0 package0+ package1+ module0 dram!");
  EXPECT_DOUBLE_EQ(sensors[1].power(), 4);
  EXPECT_DOUBLE_EQ(sensors[1].step, 0.05);
}

TEST_F(sysfs, a_jetson_with_an_input_rail_counts_only_that) {
  ina3221("hwmon1", {"VDD_IN", "VDD_CPU_GPU_CV", "VDD_SOC"});
  const auto sensors = found();
  EXPECT_EQ(listing(sensors), "rail0 board0+ rail1");
  EXPECT_DOUBLE_EQ(sensors[1].power(), 6);
}

TEST_F(sysfs, agx_orin_counts_the_rails_that_are_apart) {
  ina3221("hwmon1", {"VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"});
  ina3221("hwmon2", {"NC", "VDDQ_VDD2_1V8AO"});
  EXPECT_EQ(listing(found()), "dram0 package0+ soc0+ rail0+");
}

TEST_F(sysfs, an_unknown_rail_is_shown_once_and_not_counted) {
  write("class/hwmon/hwmon0/name", "scpi_sensors\n");
  for (const std::string channel : {"power1", "energy1"}) {
    write("class/hwmon/hwmon0/" + channel + "_label", "BIG\n");
    write("class/hwmon/hwmon0/" + channel + "_input", "7\n");
  }
  const auto sensors = found();
  EXPECT_EQ(listing(sensors), "rail0 cpu! dram!");
  EXPECT_TRUE(sensors[0].counter);
}

TEST_F(sysfs, any_text_gives_a_number_or_a_problem) {
  constexpr std::string_view letters = "0123456789,-=x.e \n";
  std::mt19937 random(1);
  const auto text = [&] {
    std::string made(random() % 6, ' ');
    for (char& c : made) c = letters[random() % letters.size()];
    return made;
  };
  write("bus/event_source/devices/power/type", std::to_string(PERF_TYPE_SOFTWARE));
  for (int round = 0; round < 200; ++round) {
    const std::string energy = text();
    zone("intel-rapl:0", "package-0", energy);
    write("class/powercap/intel-rapl:0/max_energy_range_uj", text());
    write("bus/event_source/devices/power/cpumask", text());
    const sensor package = found().at(0);
    EXPECT_GE(package.range, 0);
    if (package.works()) {
      EXPECT_DOUBLE_EQ(package.counter(), std::stod(energy) * 1e-6) << energy;
    }
  }
}

std::vector<sensor> gpus(const char* words, const char* visible = nullptr, const char* order = "") {
  setenv("NVML_DOUBLE", words, 1);
  return gpu_sensors(NVML_DOUBLE, visible, order);
}

/// Which of the double's GPUs they are.
std::string cards(const std::vector<sensor>& sensors) {
  std::string text;
  for (const sensor& each : sensors)
    text += each.works() ? std::to_string(std::lround(each.power() / 100) - 1) : "!";
  return text;
}

TEST(nvml, follows_cuda_visible_devices) {
  EXPECT_EQ(listing(gpus("")), "gpu0+ gpu1+ gpu2+");
  EXPECT_EQ(listing(gpus("", "2")), "gpu0+");
  EXPECT_EQ(cards(gpus("", "2, 0")), "20");
  EXPECT_EQ(cards(gpus("", "1,-1,0")), "1");
  EXPECT_EQ(cards(gpus("", "1,7,0")), "1");
  EXPECT_EQ(cards(gpus("", "1,1")), "1");
  EXPECT_EQ(cards(gpus("", "GPU-a2,GPU-a0-0000")), "20");
  EXPECT_EQ(cards(gpus("", "GPU-a")), "!");
  EXPECT_EQ(cards(gpus("first_forbidden", "0")), "1");
  EXPECT_TRUE(mentions(gpus("", "")[0].about.problem, "CUDA_VISIBLE_DEVICES"));
  const auto instance = gpus("", "MIG-1");
  EXPECT_EQ(cards(instance), "1");
  EXPECT_TRUE(mentions(instance[0].about.note, "MIG"));
}

TEST(nvml, does_not_guess_the_order_of_unlike_gpus) {
  EXPECT_EQ(listing(gpus("mixed", "1")), "nvml0+ nvml1+ nvml2+");
  EXPECT_EQ(cards(gpus("mixed", "1", "PCI_BUS_ID")), "1");
  EXPECT_EQ(cards(gpus("mixed", "GPU-a1")), "1");
}

TEST(nvml, falls_back_to_power) {
  EXPECT_EQ(gpus("")[0].about.source, "nvml energy");
  EXPECT_EQ(gpus("no_counter")[0].about.source, "nvml power");
  EXPECT_EQ(gpus("no_counter")[0].step, 1);
  EXPECT_EQ(gpus("no_counter instant no_power")[0].step, 0.1);
  EXPECT_TRUE(mentions(gpus("no_counter no_power")[0].about.problem, "Not Supported"));
}

TEST(nvml, says_why_there_is_no_gpu) {
  EXPECT_TRUE(mentions(gpus("no_driver")[0].about.problem, "Driver Not Loaded"));
  EXPECT_TRUE(
      mentions(gpu_sensors("no-such-library.so", nullptr, "")[0].about.problem, "install its driver"));
}

TEST(nvml, counts_other_processes) {
  EXPECT_EQ(gpus("own")[0].company(), "");
  EXPECT_EQ(gpus("own shared")[0].company(), "includes 1 other process on this GPU");
  EXPECT_EQ(gpus("shared")[0].company(), "includes 1 other process on this GPU");
}

}  // namespace
}  // namespace yoke::detail
