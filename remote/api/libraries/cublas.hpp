// Every function that cublas.txt may name.
#pragma once

#include <cublas_v2.h>
