# yoke meter.
add_library(yoke_meter_cli STATIC metered_run.cpp report.cpp trace.cpp)
target_link_libraries(yoke_meter_cli PUBLIC yoke::yoke yoke_remote_cli PRIVATE ${CMAKE_DL_LIBS})
# Optimising these would only slow the build.
target_compile_options(yoke_meter_cli PRIVATE -O0)
yoke_warnings(yoke_meter_cli)
