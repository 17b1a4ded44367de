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
