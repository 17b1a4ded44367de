// Every function that cusparse.txt may name.
#pragma once

#include <cusparse.h>
