// All that a test of the algorithms needs.
#pragma once

#include <gtest/gtest.h>

#include <yoke/yoke.hpp>

#include "data.hpp"
#include "expect.hpp"
#include "fixtures.hpp"
#include "functions.hpp"
#include "homes.hpp"
#include "serial.hpp"
#include "sweep.hpp"
