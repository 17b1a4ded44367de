# What the physics programs share. Headers are included as "common/NAME.hpp".
add_library(yoke_apps_common STATIC npy.cpp picture.cpp)
target_include_directories(yoke_apps_common PUBLIC ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(yoke_apps_common PUBLIC yoke_support PRIVATE PNG::PNG)
yoke_warnings(yoke_apps_common)
