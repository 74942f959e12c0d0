#include "cudart_shim/core/graph/capture.h"

#include <algorithm>
#include <ranges>

#include "cudart_shim/core/devices/device.h"
#include "cudart_shim/core/handle_table.h"
#include "support/text.h"

namespace softwarp::core {
namespace {

thread_local CaptureMode thread_mode = CaptureMode::Global;

void merge(std::vector<Dependency>& into, std::span<const Dependency> more) {
  for (const Dependency& dependency : more) {
    if (std::ranges::count(into, dependency.node, &Dependency::node) == 0) into.push_back(dependency);
  }
}

}  // namespace

void Captures::invalidate(Capture& capture, Status status, const std::string& explanation) {
  capture.is_invalidated = true;
  throw Error(status, explanation);
}

// The legacy stream waits for the blocking streams, so it cannot be used while one of them is captured.
Captures::Capture* Captures::blocking_capture_for(const Stream& stream) {
  if (stream.kind() != Stream::Kind::Legacy) return nullptr;
  for (const Member& member : members_ | std::views::values) {
    if (member.stream->kind() == Stream::Kind::Blocking && &member.stream->device() == &stream.device())
      return member.capture.get();
  }
  return nullptr;
}

Captures::Member* Captures::find(const Stream& stream) {
  const auto found = members_.find(&stream);
  return found == members_.end() ? nullptr : &found->second;
}

Captures::Member* Captures::find_valid(const Stream& stream) {
  if (Capture* capture = blocking_capture_for(stream))
    invalidate(*capture, Status::CaptureImplicit,
               "the default stream cannot be used while a blocking stream is being captured");
  Member* member = find(stream);
  require(!member || !member->capture->is_invalidated, Status::CaptureInvalidated);
  return member;
}

// Some member of the capture under way in which the event was last recorded.
Captures::Member* Captures::find_by_event(const Event& event) {
  for (Member& member : members_ | std::views::values) {
    if (member.capture->id == event.capture()) return &member;
  }
  return nullptr;
}

void Captures::remove(const std::shared_ptr<Capture>& capture) {
  std::erase_if(members_, [&](const auto& entry) { return entry.second.capture == capture; });
  has_any_ = !members_.empty();
}

void Captures::begin(Stream& stream, CaptureMode mode, std::shared_ptr<Graph> graph,
                     std::vector<Dependency> after) {
  const std::scoped_lock lock(mutex_);
  if (stream.kind() == Stream::Kind::Legacy)
    throw Error(Status::CaptureUnsupported, "the legacy default stream cannot be captured; create a stream");
  require(!find(stream), Status::IllegalState);
  if (graph) graph->check_dependencies(after);
  const bool owns_graph = !graph;
  auto capture = std::make_shared<Capture>(Capture{
      next_handle(), owns_graph ? Graph::create(store_) : std::move(graph), owns_graph, &stream, mode});
  members_[&stream] = {stream.shared_from_this(), std::move(capture), std::move(after)};
  has_any_ = true;
}

std::shared_ptr<Graph> Captures::end(Stream& stream) {
  const std::scoped_lock lock(mutex_);
  const Member* origin = find(stream);
  require(origin != nullptr, Status::IllegalState);
  const std::shared_ptr<Capture> capture = origin->capture;
  if (capture->origin != &stream)
    invalidate(*capture, Status::CaptureUnmatched, "a capture must end in the stream in which it began");
  if (capture->mode != CaptureMode::Relaxed && capture->thread != std::this_thread::get_id())
    invalidate(*capture, Status::CaptureWrongThread,
               "a capture that is not relaxed must end in the thread that began it");

  std::vector<Dependency> ends = origin->frontier;
  std::ranges::copy_if(capture->dropped, std::back_inserter(ends), [&](const Dependency& dropped) {
    return capture->graph->nodes().contains(dropped.node);
  });
  const std::set<uint64_t> joined = capture->graph->ancestry(ends);
  const bool is_joined = std::ranges::all_of(members_ | std::views::values, [&](const Member& member) {
    return member.capture != capture || std::ranges::all_of(member.frontier, [&](const Dependency& last) {
             return joined.contains(last.node);
           });
  });
  remove(capture);
  if (is_joined && !capture->is_invalidated) return capture->graph;
  if (capture->owns_graph) capture->graph->destroy();
  require(!capture->is_invalidated, Status::CaptureInvalidated);
  throw Error(Status::CaptureUnjoined,
              "the capture has work in another stream that its own stream never waited for");
}

std::optional<CaptureInfo> Captures::info(const Stream& stream) {
  if (!has_any_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  require(!blocking_capture_for(stream), Status::CaptureImplicit);
  Member* member = find(stream);
  if (!member) return std::nullopt;
  member->nodes.resize(member->frontier.size());
  member->edge_data.resize(member->frontier.size());
  std::ranges::transform(member->frontier, member->nodes.begin(), &Dependency::node);
  std::ranges::transform(member->frontier, member->edge_data.begin(), &Dependency::data);
  const Capture& capture = *member->capture;
  return CaptureInfo{capture.id, capture.is_invalidated, capture.graph->handle(), member->nodes,
                     member->edge_data};
}

void Captures::depend_on(Stream& stream, std::span<const Dependency> nodes, bool replaces) {
  const std::scoped_lock lock(mutex_);
  Member* member = find_valid(stream);
  if (!member) throw Error(Status::IllegalState);
  for (const Dependency& dependency : nodes) member->capture->graph->node(dependency.node);
  if (replaces)
    std::ranges::move(std::exchange(member->frontier, {}), std::back_inserter(member->capture->dropped));
  merge(member->frontier, nodes);
}

bool Captures::is_capturing(const Stream& stream) {
  if (!has_any_) return false;
  const std::scoped_lock lock(mutex_);
  return find_valid(stream) != nullptr;
}

bool Captures::add(Stream& stream, const MakeAction& make) {
  if (!has_any_) return false;
  const std::scoped_lock lock(mutex_);
  Member* member = find_valid(stream);
  if (!member) return false;
  Graph& graph = *member->capture->graph;
  member->frontier = {
      {graph.add({&stream.device(), make(graph, member->frontier)}, member->frontier).handle}};
  return true;
}

bool Captures::record(Stream& stream, Event& event) {
  if (!has_any_) return false;
  const std::scoped_lock lock(mutex_);
  const Member* member = find_valid(stream);
  if (!member) return false;
  member->capture->events[&event] = member->frontier;
  event.set_capture(member->capture->id);
  return true;
}

bool Captures::wait(Stream& stream, const Event& event) {
  if (!has_any_ && event.capture() == 0) return false;
  const std::scoped_lock lock(mutex_);
  Member* member = find_valid(stream);
  if (event.capture() == 0) {
    if (member && event.marker())
      invalidate(*member->capture, Status::CaptureIsolation,
                 "a capturing stream can wait for an event from outside its capture only with "
                 "cudaEventWaitExternal");
    return member != nullptr;
  }
  const Member* source = find_by_event(event);
  if (!source) throw Error(Status::CapturedEvent, "the event was last recorded in a capture that has ended");
  const std::shared_ptr<Capture>& capture = source->capture;
  if (stream.kind() == Stream::Kind::Legacy)
    invalidate(*capture, Status::CaptureImplicit, "the legacy default stream cannot join a capture");
  if (member && member->capture != capture) {
    capture->is_invalidated = true;
    invalidate(*member->capture, Status::CaptureMerge,
               "a capturing stream cannot wait for an event of another capture");
  }
  if (!member) member = &(members_[&stream] = {stream.shared_from_this(), capture, {}});
  merge(member->frontier, capture->events[&event]);
  return true;
}

void Captures::forbid_in(const Stream& stream, std::string_view what) {
  if (!has_any_) return;
  const std::scoped_lock lock(mutex_);
  if (const Member* member = find_valid(stream))
    invalidate(*member->capture, Status::CaptureUnsupported,
               text("{} is not allowed in a stream that is being captured", what));
}

void Captures::forbid_on(const Device& device, std::string_view what) {
  if (!has_any_) return;
  const std::scoped_lock lock(mutex_);
  for (const Member& member : members_ | std::views::values) {
    if (&member.stream->device() == &device)
      invalidate(*member.capture, Status::CaptureUnsupported,
                 text("{} is not allowed while one of its streams is being captured", what));
  }
}

void Captures::forbid_asking(const Event& event) {
  if (event.capture() == 0) return;
  const std::scoped_lock lock(mutex_);
  if (const Member* member = find_by_event(event)) member->capture->is_invalidated = true;
  throw Error(Status::CapturedEvent,
              "the event was last recorded in a capture, so it has no time and cannot be waited for");
}

void Captures::forbid_destroying(const Graph& graph) {
  const std::scoped_lock lock(mutex_);
  for (const Member& member : members_ | std::views::values) {
    for (const Graph* around = member.capture->graph.get(); around; around = around->parent()) {
      if (around == &graph)
        throw Error(Status::IllegalState,
                    "a graph cannot be destroyed while a stream is being captured into it");
    }
  }
}

void Captures::forbid_unsafe(std::string_view what) {
  if (!has_any_ || thread_mode == CaptureMode::Relaxed) return;
  const std::scoped_lock lock(mutex_);
  for (const Member& member : members_ | std::views::values) {
    Capture& capture = *member.capture;
    const bool is_own = capture.thread == std::this_thread::get_id();
    if (is_own ? capture.mode != CaptureMode::Relaxed
               : capture.mode == CaptureMode::Global && thread_mode == CaptureMode::Global)
      invalidate(capture, Status::CaptureUnsupported,
                 text("{} is not allowed during a stream capture, unless its mode is relaxed", what));
  }
}

CaptureMode Captures::exchange_thread_mode(CaptureMode mode) { return std::exchange(thread_mode, mode); }

void Captures::abandon_if(const std::function<bool(const Stream&)>& is_gone) {
  if (!has_any_) return;
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Capture>> abandoned;
  for (const auto& [stream, member] : members_) {
    if (member.capture->origin == stream && is_gone(*stream)) abandoned.push_back(member.capture);
  }
  for (const std::shared_ptr<Capture>& capture : abandoned) {
    remove(capture);
    if (capture->owns_graph) capture->graph->destroy();
  }
}

}  // namespace softwarp::core
