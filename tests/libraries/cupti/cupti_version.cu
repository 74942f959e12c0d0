// What JAX asks of CUPTI before it uses a device.
#include <cupti_version.h>

#include <cstring>

#include "../../common/check.h"

int main() {
  uint32_t version = 0;
  EQ(cuptiGetVersion(&version), CUPTI_SUCCESS);
  EQ(version >= CUPTI_API_VERSION, true);
  EQ(cuptiGetVersion(nullptr), CUPTI_ERROR_INVALID_PARAMETER);
  const char* name = nullptr;
  EQ(cuptiGetResultString(CUPTI_ERROR_NOT_SUPPORTED, &name), CUPTI_SUCCESS);
  EQ(std::strcmp(name, "CUPTI_ERROR_NOT_SUPPORTED"), 0);
  return ok();
}
