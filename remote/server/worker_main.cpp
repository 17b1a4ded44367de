// yoke-worker: `yoke serve` runs one for each client.
#include "server/worker_process.hpp"

int main() { yoke::remote::run_worker(yoke::remote::serve_calls); }
