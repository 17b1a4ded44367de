#include "plan/machine_key.hpp"

#include <filesystem>
#include <fstream>
#include <set>
#include <system_error>

#include "cpu/vector_kernels.hpp"
#include "system/environment.hpp"
#include "system/host.hpp"
#include "system/text.hpp"

namespace yoke::detail {
namespace {

namespace fs = std::filesystem;

/// The kinds of NVIDIA GPU, as PCI numbers. The driver's own files would wake a sleeping one.
std::string local_gpus() {
  std::set<std::string> kinds;
  std::error_code failure;
  for (fs::directory_iterator next("/proc/driver/nvidia/gpus", failure); next != fs::directory_iterator();
       next.increment(failure)) {
    std::string kind;
    std::ifstream("/sys/bus/pci/devices" / next->path().filename() / "device") >> kind;
    kinds.insert(kind);
  }
  std::string all = fs::exists("/dev/nvidiactl", failure) ? "local GPUs" : "no GPU";
  for (const std::string& kind : kinds) all += kind.empty() ? "" : " " + kind;
  return all;
}

std::string make_machine_key() {
  const std::string_view server = process_environment("YOKE_REMOTE_SERVERS");
  return cpu_name() + ", " + std::to_string(usable_cores()) + " cores, " + vector_kernels_in_use().name +
         ", " + (server.empty() ? local_gpus() : "remote GPUs " + hexadecimal(stable_hash(server)));
}

}  // namespace

const std::string& machine_key() {
  static const std::string* const key = new std::string(make_machine_key());
  return *key;
}

}  // namespace yoke::detail
