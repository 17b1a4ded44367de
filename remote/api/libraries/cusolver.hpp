// Every function that cusolver.txt may name.
#pragma once

#include <cusolverDn.h>
