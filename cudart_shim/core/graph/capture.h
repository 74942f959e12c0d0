// Stream capture: work that is put into a capturing stream becomes a node of a graph instead.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "cudart_shim/core/graph/graph.h"

namespace softwarp::core {

// Which calls a capture forbids while it lasts: see cudaThreadExchangeStreamCaptureMode.
enum class CaptureMode : uint8_t { Global, ThreadLocal, Relaxed };

struct CaptureInfo {
  uint64_t id = 0;
  bool is_invalidated = false;
  uint64_t graph = 0;
  // What the next node will depend on. These last until the stream is next asked.
  std::span<const uint64_t> nodes, edge_data;
};

// All captures of the process. Thread-safe. All throw Error, and most errors invalidate the capture.
class Captures {
 public:
  bool has_any() const { return has_any_; }
  explicit Captures(GraphStore& store) : store_(store) {}

  // Captures into a new graph if none is given.
  void begin(Stream& stream, CaptureMode mode, std::shared_ptr<Graph> graph = nullptr,
             std::vector<Dependency> after = {});
  std::shared_ptr<Graph> end(Stream& stream);
  std::optional<CaptureInfo> info(const Stream& stream);
  void depend_on(Stream& stream, std::span<const Dependency> nodes, bool replaces);

  // Each returns false, and does nothing, if it has nothing to do with a capture.
  bool is_capturing(const Stream& stream);
  using MakeAction = std::function<Action(const Graph&, std::span<const Dependency>)>;
  bool add(Stream& stream, const MakeAction& make);
  bool record(Stream& stream, Event& event);
  bool wait(Stream& stream, const Event& event);

  // `what` is something that cannot be captured, such as "synchronising".
  void forbid_in(const Stream& stream, std::string_view what);
  void forbid_on(const Device& device, std::string_view what);
  void forbid_asking(const Event& event);
  void forbid_destroying(const Graph& graph);
  // For calls such as cudaMalloc, which the modes govern.
  void forbid_unsafe(std::string_view what);
  static CaptureMode exchange_thread_mode(CaptureMode mode);

  // For when streams are destroyed.
  void abandon_if(const std::function<bool(const Stream&)>& is_gone);

 private:
  struct Capture {
    uint64_t id = 0;
    std::shared_ptr<Graph> graph;
    bool owns_graph = false;
    const Stream* origin = nullptr;
    CaptureMode mode = CaptureMode::Global;
    std::thread::id thread = std::this_thread::get_id();
    bool is_invalidated = false;
    std::vector<Dependency> dropped = {};  // from a stream's dependencies, and so excused from joining
    std::map<const Event*, std::vector<Dependency>> events = {};  // what each stood for when recorded
  };
  struct Member {
    std::shared_ptr<Stream> stream;
    std::shared_ptr<Capture> capture;
    std::vector<Dependency> frontier;
    std::vector<uint64_t> nodes = {}, edge_data = {};  // for CaptureInfo
  };

  [[noreturn]] static void invalidate(Capture& capture, Status status, const std::string& explanation);
  Capture* blocking_capture_for(const Stream& stream);
  Member* find(const Stream& stream);
  Member* find_valid(const Stream& stream);
  Member* find_by_event(const Event& event);
  void remove(const std::shared_ptr<Capture>& capture);

  GraphStore& store_;
  std::atomic<bool> has_any_ = false;  // so that programs without graphs take no lock
  std::mutex mutex_;
  std::map<const Stream*, Member> members_;
};

}  // namespace softwarp::core
