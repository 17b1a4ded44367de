// NVIDIA's maths libraries, called as their users call them. A case is one library's parts, since starting a
// library takes a second; its number is the part to start from.
#include "host_side.hpp"
#include "through_yoke.hpp"

int main(int argc, char** argv) { return check::run(argc, argv); }
