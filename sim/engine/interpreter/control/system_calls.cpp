#include "sim/engine/interpreter/control/system_calls.h"

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/memory/spaces.h"
#include "sim/semantics/printf_format.h"
#include "support/text.h"

namespace softwarp::engine {
namespace {

// One thread's view of the call.
class SystemCall final : public ThreadMemory {
 public:
  SystemCall(const ir::Signature& signature, Warp& warp, const Op* op, unsigned lane)
      : signature_(signature), warp_(warp), op_(op), lane_(lane) {}

  uint64_t read(uint64_t address, unsigned bytes) const override {
    uint64_t value = 0;
    if (!read_generic(warp_, lane_, address, &value, bytes))
      fail(Fault::Kind::IllegalAddress,
           text("printf or assert was given the illegal address {:#x}", address));
    return value;
  }

  void print() const {
    const Formatted formatted = format_device_printf(*this, argument(0), argument(1));
    services().print(formatted.output, formatted.record_size);
    set_result(formatted.arguments);
  }

  // In the form that the CUDA Programming Guide gives under "Assertion".
  void report_assertion() const {
    const ir::Dim3 block = warp_.block().index();
    const ir::Dim3 thread = warp_.thread_index(lane_);
    services().report_assertion(
        text("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
             read_string(argument(1)), argument(2), function_name(), block.x, block.y, block.z, thread.x,
             thread.y, thread.z, read_string(argument(0))));
  }

  [[noreturn]] void fail_assertion() const {
    fail(Fault::Kind::Assertion, text("assertion `{}` failed in {} at {}:{}", read_string(argument(0)),
                                      function_name(), read_string(argument(1)), argument(2)));
  }

  void allocate() const { set_result(services().allocate(argument(0))); }

  void allocate_aligned() const { set_result(services().allocate(argument(0), argument(1))); }

  void release() const {
    const uint64_t address = argument(0);
    if (address != 0 && !services().release(address)) {
      fail(Fault::Kind::IllegalAddress,
           text("free of {:#x}, which device-side malloc did not return", address));
    }
  }

  // A condition's handle is the address of its value.
  void set_graph_condition() const {
    std::byte* cell = argument(0) % 4 == 0 ? warp_.global_memory().translate(argument(0), 4) : nullptr;
    if (!cell)
      fail(Fault::Kind::IllegalAddress,
           text("cudaGraphSetConditional was given {:#x}, which is no condition's handle", argument(0)));
    *reinterpret_cast<uint32_t*>(cell) = static_cast<uint32_t>(argument(1));
  }

  [[noreturn]] void fail(Fault::Kind kind, std::string_view what) const {
    raise(kind, warp_, op_, lane_, what);
  }

 private:
  HostServices& services() const { return *warp_.block().launch().services; }
  std::string function_name() const { return argument(3) == 0 ? "" : read_string(argument(3)); }
  uint64_t place_of(ir::FrameSlot slot) const { return warp_.frame().local_begin + slot.offset; }

  uint64_t argument(size_t index) const {
    if (index >= signature_.arguments.size())
      fail(Fault::Kind::IllegalInstruction, "the call has too few arguments");
    uint64_t value = 0;
    warp_.local_memory().read(lane_, place_of(signature_.arguments[index]), &value,
                              std::min(signature_.arguments[index].size, 8U));
    return value;
  }

  void set_result(uint64_t value) const {
    for (const ir::FrameSlot slot : signature_.results)
      warp_.local_memory().write(lane_, place_of(slot), &value, std::min(slot.size, 8U));
  }

  const ir::Signature& signature_;
  Warp& warp_;
  const Op* op_;
  unsigned lane_;
};

using Service = void (SystemCall::*)() const;

Service service_called(std::string_view name) {
  if (name == "vprintf") return &SystemCall::print;
  if (name == "malloc") return &SystemCall::allocate;
  if (name == "__cuda_syscall_aligned_malloc") return &SystemCall::allocate_aligned;
  if (name == "free") return &SystemCall::release;
  if (name == "__assertfail") return &SystemCall::report_assertion;
  return name == "cudaGraphSetConditional" ? &SystemCall::set_graph_condition : nullptr;
}

}  // namespace

std::optional<std::string> why_uncallable(const std::string& name) {
  if (service_called(name)) return std::nullopt;
  if (name.starts_with("__cudaCDP")) return text("call to {}: dynamic parallelism is not supported", name);
  return text("call to {}, which neither the program nor softwarp defines", demangle(name));
}

void call_system(const std::string& name, const ir::Signature& signature, Warp& warp, const Op* op,
                 LaneMask lanes) {
  const Service service = service_called(name);
  for (const unsigned lane : SetBits(lanes)) {
    const SystemCall call(signature, warp, op, lane);
    if (!service) call.fail(Fault::Kind::IllegalInstruction, why_uncallable(name).value_or(""));
    (call.*service)();
  }
  if (service != &SystemCall::report_assertion) return;
  if (!warp.observer()) warp.halt();  // the other warps go on for a while, to report theirs
  SystemCall(signature, warp, op, std::countr_zero(lanes)).fail_assertion();
}

}  // namespace softwarp::engine
