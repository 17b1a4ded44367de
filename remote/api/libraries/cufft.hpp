// Every function that cufft.txt may name.
#pragma once

#include <cufftXt.h>
