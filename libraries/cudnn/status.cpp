// The functions that give something other than a status.
#include <cudnn.h>

#include <string_view>

extern "C" {

size_t cudnnGetVersion() { return CUDNN_VERSION; }
size_t cudnnGetMaxDeviceVersion() { return CUDNN_MAX_DEVICE_VERSION; }
size_t cudnnGetCudartVersion() { return CUDART_VERSION; }

const char* cudnnGetErrorString(cudnnStatus_t status) {
  switch (status) {
#define STATUS_NAME(name) \
  case CUDNN_STATUS_##name: return "CUDNN_STATUS_" #name
    STATUS_NAME(SUCCESS);
    STATUS_NAME(NOT_INITIALIZED);
    STATUS_NAME(BAD_PARAM);
    STATUS_NAME(BAD_PARAM_NULL_POINTER);
    STATUS_NAME(BAD_PARAM_MISALIGNED_POINTER);
    STATUS_NAME(BAD_PARAM_NOT_FINALIZED);
    STATUS_NAME(BAD_PARAM_SHAPE_MISMATCH);
    STATUS_NAME(BAD_PARAM_ATTRIBUTE_TYPE);
    STATUS_NAME(NOT_SUPPORTED);
    STATUS_NAME(INTERNAL_ERROR);
    STATUS_NAME(INTERNAL_ERROR_HOST_ALLOCATION_FAILED);
    STATUS_NAME(EXECUTION_FAILED);
#undef STATUS_NAME
    default: return "CUDNN_UNKNOWN_STATUS";
  }
}

void cudnnGetLastErrorString(char* message, size_t max_size) {
  constexpr std::string_view kText = "softwarp has written the cause to stderr";
  if (message && max_size > 0) message[kText.copy(message, max_size - 1)] = '\0';
}

}  // extern "C"
