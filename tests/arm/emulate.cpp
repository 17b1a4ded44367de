// Stands in for a test program or for the yoke command, and runs its Arm build under qemu. It is linked
// statically, since `yoke run` preloads Arm libraries, at which this machine's loader would complain.
//
// YOKE_ARM_QEMU is a folder where qemu has each program's name, so that its process has that name too.
// YOKE_ARM_BUILD has the Arm programs, and YOKE_ARM_NATIVE those of this machine. YOKE_ARM_PRELOAD is added
// to what a client preloads.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string own_name_in(const char* folder) { return variable(folder) + '/' + program_invocation_short_name; }

/// Servers run natively, as do programs that call the double without `yoke run`.
bool is_client(int argc, char** argv) {
  if (std::string(program_invocation_short_name) == "yoke")
    return argc > 1 && std::string(argv[1]) != "serve";
  return !variable("LD_PRELOAD").empty();
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> words{own_name_in("YOKE_ARM_NATIVE")};
  if (is_client(argc, argv)) {
    // A program that starts itself again by its first argument comes back here.
    words = {own_name_in("YOKE_ARM_QEMU"), "-0", argv[0]};
    if (const std::string preloads = variable("LD_PRELOAD"); !preloads.empty())
      setenv("LD_PRELOAD", (preloads + ':' + variable("YOKE_ARM_PRELOAD")).c_str(), 1);
    for (const char* name : {"LD_PRELOAD", "LD_LIBRARY_PATH"}) {
      if (!variable(name).empty()) words.insert(words.end(), {"-E", name + ('=' + variable(name))});
      unsetenv(name);
    }
    words.push_back(own_name_in("YOKE_ARM_BUILD"));
  }
  words.insert(words.end(), argv + 1, argv + argc);

  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execv(arguments[0], arguments.data());
  std::perror(arguments[0]);
  return 126;
}
