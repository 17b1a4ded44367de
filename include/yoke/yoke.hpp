// Yoke: write a data-parallel step once, and it runs on the CPU's cores, a GPU or all of them together.
#pragma once

#if __cplusplus < 202002L
#error "Yoke needs C++20: compile with -std=c++20, or link the CMake target yoke::yoke"
#else
#include "yoke/adaptors.hpp"
#include "yoke/by_index.hpp"
#include "yoke/by_worker.hpp"
#include "yoke/device_span.hpp"
#include "yoke/elementwise.hpp"
#include "yoke/error.hpp"
#include "yoke/function.hpp"
#include "yoke/grid.hpp"
#include "yoke/histogram.hpp"
#include "yoke/math.hpp"
#include "yoke/meter.hpp"
#include "yoke/neighbours.hpp"
#include "yoke/policy.hpp"
#include "yoke/random.hpp"
#include "yoke/reduce.hpp"
#include "yoke/runtime.hpp"
#include "yoke/scan.hpp"
#include "yoke/search.hpp"
#include "yoke/select.hpp"
#include "yoke/sets.hpp"
#include "yoke/sort.hpp"
#include "yoke/tuple.hpp"
#include "yoke/vector.hpp"
#include "yoke/views.hpp"
#endif
