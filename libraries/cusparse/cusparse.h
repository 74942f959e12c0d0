// cuSPARSE. The manifest says which function here is behind which of theirs.
#pragma once

#include "libraries/cusparse/conversions.h"
#include "libraries/cusparse/legacy.h"
