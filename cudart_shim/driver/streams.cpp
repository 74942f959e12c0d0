// Stream Management and Event Management.
#include "cudart_shim/driver/api.h"

namespace softwarp::driver {

extern "C" {

CUresult cuStreamCreate(CUstream* phStream, unsigned Flags) {
  return forward(cudaStreamCreateWithFlags, phStream, Flags);
}

CUresult cuStreamCreateWithPriority(CUstream* phStream, unsigned flags, int priority) {
  return forward(cudaStreamCreateWithPriority, phStream, flags, priority);
}

CUresult cuStreamGetPriority(CUstream hStream, int* priority) {
  return forward(cudaStreamGetPriority, hStream, priority);
}

CUresult cuStreamGetFlags(CUstream hStream, unsigned* flags) {
  return forward(cudaStreamGetFlags, hStream, flags);
}

CUresult cuStreamGetId(CUstream hStream, unsigned long long* streamId) {
  return forward(cudaStreamGetId, hStream, streamId);
}

CUresult cuStreamGetDevice(CUstream hStream, CUdevice* device) {
  return forward(cudaStreamGetDevice, hStream, device);
}

CUresult cuStreamQuery(CUstream hStream) { return forward(cudaStreamQuery, hStream); }

CUresult cuStreamSynchronize(CUstream hStream) { return forward(cudaStreamSynchronize, hStream); }

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
  return forward(cudaStreamWaitEvent, hStream, hEvent, Flags);
}

CUresult cuStreamAddCallback(CUstream hStream, CUstreamCallback callback, void* userData, unsigned flags) {
  return forward(cudaStreamAddCallback, hStream, callback, userData, flags);
}

CUresult cuStreamAttachMemAsync(CUstream hStream, CUdeviceptr dptr, size_t length, unsigned flags) {
  return forward(cudaStreamAttachMemAsync, hStream, dptr, length, flags);
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
  return forward(cudaStreamBeginCapture, hStream, mode);
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph* phGraph) {
  return forward(cudaStreamEndCapture, hStream, phGraph);
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus* captureStatus) {
  return forward(cudaStreamIsCapturing, hStream, captureStatus);
}

CUresult cuStreamGetCaptureInfo(CUstream hStream, CUstreamCaptureStatus* captureStatus_out,
                                cuuint64_t* id_out, CUgraph* graph_out, const CUgraphNode** dependencies_out,
                                const CUgraphEdgeData** edgeData_out, size_t* numDependencies_out) {
  return forward(cudaStreamGetCaptureInfo, hStream, captureStatus_out, id_out, graph_out, dependencies_out,
                 edgeData_out, numDependencies_out);
}

CUresult cuStreamUpdateCaptureDependencies(CUstream hStream, CUgraphNode* dependencies,
                                           const CUgraphEdgeData* dependencyData, size_t numDependencies,
                                           unsigned flags) {
  return forward(cudaStreamUpdateCaptureDependencies, hStream, dependencies, dependencyData, numDependencies,
                 flags);
}

CUresult cuStreamDestroy(CUstream hStream) { return forward_anywhere(cudaStreamDestroy, hStream); }

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return forward_anywhere(cudaThreadExchangeStreamCaptureMode, mode);
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext* pctx) {
  return in_stream(hStream, [&] { out(pctx) = context_on(runtime::stream_of(hStream)->device().ordinal()); });
}

CUresult cuStreamGetCtx_v2(CUstream hStream, CUcontext* pCtx, CUgreenCtx* pGreenCtx) {
  if (pGreenCtx) *pGreenCtx = nullptr;
  return cuStreamGetCtx(hStream, pCtx);
}

CUresult cuEventCreate(CUevent* phEvent, unsigned Flags) {
  return forward(cudaEventCreateWithFlags, phEvent, Flags);
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) { return forward(cudaEventRecord, hEvent, hStream); }

CUresult cuEventRecordWithFlags(CUevent hEvent, CUstream hStream, unsigned flags) {
  return forward(cudaEventRecordWithFlags, hEvent, hStream, flags);
}

CUresult cuEventQuery(CUevent hEvent) { return forward_anywhere(cudaEventQuery, hEvent); }

CUresult cuEventSynchronize(CUevent hEvent) { return forward_anywhere(cudaEventSynchronize, hEvent); }

CUresult cuEventElapsedTime(float* pMilliseconds, CUevent hStart, CUevent hEnd) {
  return forward_anywhere(cudaEventElapsedTime, pMilliseconds, hStart, hEnd);
}

CUresult cuEventDestroy(CUevent hEvent) { return forward_anywhere(cudaEventDestroy, hEvent); }

}  // extern "C"
}  // namespace softwarp::driver
