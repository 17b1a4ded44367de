# Common mistakes bring errors that say what to do.
set(check ${CMAKE_CXX_COMPILER} -fsyntax-only -I${PROJECT_SOURCE_DIR}/include)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME compile_fail_mistakes COMMAND ${here}/says.sh ${check} -std=c++20 ${here}/mistakes.cpp)
add_test(NAME compile_fail_old_standard COMMAND ${check} -std=c++17 ${here}/plain_lambda.cpp)
set_tests_properties(compile_fail_old_standard PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*-std=c\\+\\+20")
