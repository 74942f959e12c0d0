#include "libraries/cupti/cupti.h"

namespace softwarp::libs::cupti {

void get_version(uint32_t* version) { out(version) = CUPTI_API_VERSION; }

// These are the only results that our functions give.
void describe(CUptiResult result, const char** description) {
  out(description) = nullptr;
  if (result == CUPTI_SUCCESS) *description = "CUPTI_SUCCESS";
  if (result == CUPTI_ERROR_INVALID_PARAMETER) *description = "CUPTI_ERROR_INVALID_PARAMETER";
  if (result == CUPTI_ERROR_NOT_SUPPORTED) *description = "CUPTI_ERROR_NOT_SUPPORTED";
  require(*description != nullptr);
}

}  // namespace softwarp::libs::cupti
