// Vectors and grids over the ranks of an MPI job. Link yoke::mpi.
//
// Every rank makes the same calls in the same order, from one thread. A program that no launcher started is a
// job of one rank.
#pragma once

// First, for the sake of its order.
#include "yoke/yoke.hpp"
// The rest.
#include "yoke/mpi/algorithms.hpp"
#include "yoke/mpi/grid.hpp"
#include "yoke/mpi/job.hpp"
#include "yoke/mpi/sort.hpp"
#include "yoke/mpi/vector.hpp"
