# For CMAKE_PROJECT_yoke_INCLUDE, in tests that build the library again. Unoptimised, most of that is parsing these.
cmake_language(DEFER CALL target_precompile_headers yoke PRIVATE
  <algorithm> <atomic> <chrono> <cmath> <complex> <filesystem> <fstream> <functional> <map> <memory> <mutex>
  <optional> <span> <string> <thread> <vector>)
