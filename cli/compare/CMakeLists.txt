# yoke compare.
find_path(YOKE_PCRE2_INCLUDE pcre2.h)
find_library(YOKE_PCRE2 pcre2-8)
if(NOT (YOKE_PCRE2_INCLUDE AND YOKE_PCRE2))
  message(FATAL_ERROR "The yoke command needs PCRE2 (libpcre2-dev). Install it, or build the library alone: "
                      "-DYOKE_PROGRAMS=OFF.")
endif()

add_library(yoke_compare STATIC
  items.cpp output.cpp own_report.cpp pattern.cpp plan.cpp plan_file.cpp report_data.cpp report_html.cpp
  report_text.cpp results.cpp run.cpp)
target_include_directories(yoke_compare SYSTEM PRIVATE ${YOKE_PCRE2_INCLUDE})
target_link_libraries(yoke_compare PUBLIC yoke::yoke yoke_effort PRIVATE ${YOKE_PCRE2})
# More would only slow the build.
target_compile_options(yoke_compare PRIVATE -O1)
yoke_warnings(yoke_compare)
