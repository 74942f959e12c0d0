// Stream Management: capture.
#include <algorithm>

#include "cudart_shim/runtime/handles.h"

namespace softwarp::runtime {
namespace {

core::CaptureMode mode_of(cudaStreamCaptureMode mode) {
  static_assert(cudaStreamCaptureModeRelaxed == static_cast<int>(core::CaptureMode::Relaxed));
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  return static_cast<core::CaptureMode>(mode);
}

}  // namespace

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api([&] { captures().begin(*stream_of(stream), mode_of(mode)); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData* dependencyData, size_t numDependencies,
                                          cudaStreamCaptureMode mode) {
  return api([&] {
    captures().begin(*stream_of(stream), mode_of(mode), graph_of(graph),
                     dependencies_of(dependencies, dependencyData, numDependencies));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  return api([&] {
    if (pGraph) *pGraph = nullptr;
    const std::shared_ptr<core::Graph> graph = captures().end(*stream_of(stream));
    if (pGraph) *pGraph = handle_for<cudaGraph_t>(graph->handle());
  });
}

cudaError_t NEWEST(cudaStreamGetCaptureInfo,
                   _v3)(cudaStream_t stream, cudaStreamCaptureStatus* captureStatus_out,
                        unsigned long long* id_out, cudaGraph_t* graph_out,
                        const cudaGraphNode_t** dependencies_out, const cudaGraphEdgeData** edgeData_out,
                        size_t* numDependencies_out) {
  return api([&] {
    require(captureStatus_out && (dependencies_out || !edgeData_out));
    const std::optional<core::CaptureInfo> info = captures().info(*stream_of(stream));
    *captureStatus_out = cudaStreamCaptureStatusNone;
    if (!info) return;
    *captureStatus_out =
        info->is_invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    require(!dependencies_out || edgeData_out || std::ranges::all_of(info->edge_data, std::logical_not()),
            cudaErrorLossyQuery);
    if (id_out) *id_out = info->id;
    if (graph_out) *graph_out = handle_for<cudaGraph_t>(info->graph);
    if (dependencies_out) *dependencies_out = reinterpret_cast<const cudaGraphNode_t*>(info->nodes.data());
    if (edgeData_out) *edgeData_out = reinterpret_cast<const cudaGraphEdgeData*>(info->edge_data.data());
    if (numDependencies_out) *numDependencies_out = info->nodes.size();
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  return NEWEST(cudaStreamGetCaptureInfo, _v3)(stream, pCaptureStatus, nullptr, nullptr, nullptr, nullptr,
                                               nullptr);
}

cudaError_t NEWEST(cudaStreamUpdateCaptureDependencies,
                   _v2)(cudaStream_t stream, cudaGraphNode_t* dependencies,
                        const cudaGraphEdgeData* dependencyData, size_t numDependencies, unsigned flags) {
  return api([&] {
    require(flags <= cudaStreamSetCaptureDependencies);
    captures().depend_on(*stream_of(stream), dependencies_of(dependencies, dependencyData, numDependencies),
                         flags == cudaStreamSetCaptureDependencies);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api([&] {
    out(mode) = static_cast<cudaStreamCaptureMode>(core::Captures::exchange_thread_mode(mode_of(out(mode))));
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
