// A program whose placement the scripts look at. Usage: program POLICY [fork]. It prints a sum.
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>
#include <yoke/elementwise.hpp>
#include <yoke/reduce.hpp>

int main(int argc, char** argv) try {
  if (argv[1] == std::string_view("sampled")) {
    std::vector<float> many(4'000'003);
    for (std::size_t i = 0; i < many.size(); ++i) many[i] = static_cast<float>(i % 1009) / 7;
    const float first = yoke::reduce(many);
    return first == yoke::reduce(yoke::seq, many) ? 0 : 1;
  }
  const yoke::policy where = argv[1] == std::string_view("least_energy") ? yoke::least_energy : yoke::fastest;
  std::vector<int> values(8, 1);
  // Asleep, so that it is slow however busy the machine is.
  const auto slow = [](int& value) {
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
    ++value;
  };
  if (argv[1] != std::string_view("short")) {
    for (int call = 0; call < 6; ++call) yoke::for_each(where, values, slow);
  }
  long sum = 0;
  for (int call = 0; call < 300; ++call) sum += yoke::reduce(where, values);
  if (argc > 2 && fork() == 0) std::exit(yoke::reduce(values) == 0 ? 1 : 0);
  wait(nullptr);
  std::printf("sum %ld\n", sum);
} catch (const yoke::error& failure) {
  std::puts(failure.what());
  return 1;
}
