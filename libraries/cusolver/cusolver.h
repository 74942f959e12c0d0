// cuSOLVER's dense routines, on LAPACK. The manifest says which function here is behind which of theirs.
#pragma once

#include "libraries/cusolver/eigenvalues.h"
#include "libraries/cusolver/orthogonal.h"
#include "libraries/cusolver/singular_values.h"
#include "libraries/cusolver/systems.h"
