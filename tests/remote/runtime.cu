// The cases of the runtime API. They are one translation unit, since each costs nvcc seconds.
#include "cases/device_memory.cuh"
#include "cases/devices.cuh"
#include "cases/errors.cuh"
#include "cases/faults.cuh"
#include "cases/graphs.cuh"
#include "cases/host_memory.cuh"
#include "cases/launches.cuh"
#include "cases/processes.cuh"
#include "cases/round_trips.cuh"
#include "cases/streams.cuh"
#include "cases/textures.cuh"

int main(int argc, char** argv) { return check::run(argc, argv); }
