# Defines yoke_highway: Highway and its vqsort.
find_package(hwy 1.0.3 CONFIG REQUIRED)
add_library(yoke_highway INTERFACE)
target_link_libraries(yoke_highway INTERFACE hwy::hwy hwy::hwy_contrib)
