softwarp_cuda_library(cupti
  TITLE CUPTI
  FILES cupti
  HEADERS cupti*.h
  VERSIONS 13 12
  ROUTINES [=[
    cuptiGetVersion get_version
    cuptiGet(ResultString|ErrorMessage) describe
  ]=])
