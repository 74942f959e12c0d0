// Only enough of CUPTI for frameworks to start, and to learn that they cannot trace.
#pragma once

#include <cupti_version.h>

#include "libraries/common/calls.h"

namespace softwarp::libs::cupti {

constexpr Statuses kStatuses = {CUPTI_ERROR_INVALID_PARAMETER, CUPTI_ERROR_NOT_SUPPORTED,
                                CUPTI_ERROR_NOT_INITIALIZED, CUPTI_ERROR_UNKNOWN, CUPTI_ERROR_OUT_OF_MEMORY};

void get_version(uint32_t* version);
void describe(CUptiResult result, const char** description);

}  // namespace softwarp::libs::cupti
