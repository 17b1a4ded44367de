# Each example checks its own result.
if(NOT YOKE_PROGRAMS)
  return()
endif()

foreach(run IN ITEMS "kmeans;50000" "conjugate_gradients;100" "molecular_dynamics;8")
  list(GET run 0 name)
  list(GET run 1 size)
  add_test(NAME example_${name} COMMAND yoke_${name} ${size})
  # Where there is a GPU, this also compares each call on it with the CPU.
  add_test(NAME example_${name}_checked COMMAND yoke_${name} ${size})
  set_tests_properties(example_${name}_checked PROPERTIES ENVIRONMENT "YOKE_CHECK=1;YOKE_DEVICES=gpu")
endforeach()

if(TARGET yoke_fft_filter)
  add_test(NAME gpu_example_fft_filter COMMAND yoke_fft_filter 100000)
  set_tests_properties(gpu_example_fft_filter PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU can be used")
endif()

# frequent_in(name contents expected): the output for a file with those contents matches `expected`.
function(frequent_in name contents expected)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name}.txt "${contents}")
  add_test(NAME example_frequent_${name} COMMAND yoke_frequent ${CMAKE_CURRENT_BINARY_DIR}/${name}.txt)
  set_tests_properties(example_frequent_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}.*which agrees")
endfunction()
frequent_in(empty "" "none")
frequent_in(ties "abcdefghi\tabcdefgh" " 2  \"abcdefgh\"\n +1  \"\\\\tabcdefg\"\n +1  \"bcdefghi\"")

add_test(NAME example_frequent COMMAND yoke_frequent)
set_tests_properties(example_frequent PROPERTIES PASS_REGULAR_EXPRESSION ":\n +[0-9]+  \"[GATTACA]+\".*which agrees")
add_test(NAME example_frequent_missing COMMAND yoke_frequent no-such-file)
set_tests_properties(example_frequent_missing PROPERTIES PASS_REGULAR_EXPRESSION "cannot read no-such-file: No such file")

# short_example(name argument expected): an example that only the tests build, and as quickly as can be.
function(short_example name argument expected)
  add_executable(yoke_${name} ${PROJECT_SOURCE_DIR}/examples/${name}.cpp)
  target_link_libraries(yoke_${name} PRIVATE yoke::yoke)
  target_compile_options(yoke_${name} PRIVATE -O0)
  yoke_warnings(yoke_${name})
  add_test(NAME example_${name} COMMAND yoke_${name} ${argument})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

set(right "\nThe result checks out")
short_example(dice 20000 "From 3 to 18, mean 10.5, variance 8.82, median 11, mode 10${right}")
short_example(polynomials 100 "17 terms: 1 - x.1 - x.2 . x.5 . x.7 - x.12 - x.15 ...${right}")
short_example(primes 100000 "9592 primes, 1224 pairs of twins, and none between 31397 and 31469${right}")
short_example(run_lengths 100 "10000 pixels in 404 runs${right}")
short_example(sales 5000 "Shop 3 took most for product 433: 683.05${right}")
short_example(summed_area 100 "column 33, row 50${right}")
short_example(weld 20 "vertices 400, edges 1200, triangles 800, holes 1${right}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/words.txt "one\n\n  two\tand three \nno newline")
short_example(word_count ${CMAKE_CURRENT_BINARY_DIR}/words.txt "4 lines, 6 words, 32 bytes\nLine 3 is the longest")
