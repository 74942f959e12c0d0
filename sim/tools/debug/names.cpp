#include "sim/tools/debug/names.h"

#include <cstring>

#include "support/text.h"

namespace softwarp::debug {
namespace {

Value register_value(const ir::RegisterName& reg, const Viewpoint& view) {
  const std::byte* row = view.frame.registers.data() + view.frame.routine->registers.slots[reg.index];
  Value value{.type = reg.type, .valid = view.frame.lanes & view.warp.alive()};
  if (view.warp.block().launch().kernel().word_addressed) value.type = ir::Type::S32;
  const ir::RegisterClass kind = view.frame.routine->function->registers[reg.index];
  const size_t size = kind == ir::RegisterClass::Wide ? 8 : 4;
  for (unsigned lane = 0; lane < engine::kLanes; ++lane) {
    std::memcpy(&value.bits[lane], row + (kind == ir::RegisterClass::Predicate ? 0 : lane * size), size);
    if (kind == ir::RegisterClass::Predicate) value.bits[lane] = value.bits[lane] >> lane & 1;
  }
  return value;
}

// Gathers what each name means, but works out only the one that is wanted.
class Search {
 public:
  Search(std::string_view wanted, const Viewpoint& view)
      : wanted_(key_of(wanted)), view_(view), launch_(view.warp.block().launch()) {}

  Value run(std::string_view name) {
    for (const ir::RegisterName& reg : view_.frame.routine->function->register_names)
      offer(reg.name, [&] { return register_value(reg, view_); });
    if (!found_) offer_parameters();
    if (!found_) offer_coordinates();
    if (!found_) offer_memory();
    if (found_) return *found_;
    refuse(text("nothing here is called '{}'{}", name, suggestion(name, names_)));
  }

 private:
  std::string key_of(std::string_view name) const {
    if (name.starts_with('%') || name.starts_with('$')) name.remove_prefix(1);
    return lower_case(name);
  }

  template <class Make>
  void offer(const std::string& name, Make make) {
    if (!found_ && key_of(name) == wanted_) found_ = make();
    names_.push_back(name);
  }
  void offer_pointer(const std::string& name, uint64_t address) {
    offer(name, [&] { return Value::uniform(address, ir::Type::B64, ir::Type::S32); });
  }

  void offer_parameters() {
    const std::vector<ir::Parameter>& parameters = launch_.kernel().parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const ir::Parameter& parameter = parameters[i];
      const auto make = [&] {
        const uint64_t address = ir::kParamWindow + parameter.offset;
        if (parameter.size != ir::size_of(parameter.type))
          return Value::uniform(address, ir::Type::B64, ir::Type::S32);
        const ir::Type type = ir::is_float(parameter.type) ? parameter.type
                              : parameter.size == 8        ? ir::Type::B64
                                                           : ir::integer_type(parameter.size, true);
        return Value::uniform(view_.read(0, address, type).value_or(0), type,
                              parameter.is_pointer ? ir::Type::S32 : ir::Type::None);
      };
      offer(parameter.name, make);
      offer(text("arg{}", i), make);
    }
  }

  void offer_coordinates() {
    const auto by_lane = [&](const std::string& name, auto of_lane) {
      offer(name, [&] {
        Value value{.type = ir::Type::U32, .valid = view_.warp.present()};
        for (unsigned lane = 0; lane < engine::kLanes; ++lane) value.bits[lane] = of_lane(lane);
        return value;
      });
    };
    const auto in_three = [&](std::string_view cuda, std::string_view ptx, auto of_lane) {
      for (const auto& [axis, part] :
           {std::pair('x', &ir::Dim3::x), {'y', &ir::Dim3::y}, {'z', &ir::Dim3::z}}) {
        for (const std::string_view name : {cuda, ptx})
          by_lane(text("{}.{}", name, axis), [&](unsigned lane) { return of_lane(lane).*part; });
      }
    };
    in_three("threadIdx", "%tid", [&](unsigned lane) { return view_.warp.thread_index(lane); });
    in_three("blockIdx", "%ctaid", [&](unsigned) { return view_.warp.block().index(); });
    in_three("blockDim", "%ntid", [&](unsigned) { return launch_.block; });
    in_three("gridDim", "%nctaid", [&](unsigned) { return launch_.grid; });
    by_lane("%laneid", [](unsigned lane) { return lane; });
    by_lane("%warpid", [&](unsigned) { return view_.warp.index(); });
  }

  void offer_memory() {
    const ir::Kernel& kernel = launch_.kernel();
    for (const ir::SharedVariable& variable : kernel.shared_variables)
      offer_pointer(plain_name(variable.name), ir::kSharedWindow + variable.offset);
    for (const memory::Allocation& allocation : launch_.memory->allocations()) {
      if (!allocation.name.empty())
        offer_pointer(plain_name(std::string(allocation.name)), allocation.address);
    }
    offer_pointer("shared", ir::kSharedWindow + kernel.reserved_shared_size);
    offer_pointer("local", ir::kLocalWindow + view_.frame.local_begin);
    if (launch_.flat_memory != 0) offer_pointer("global", launch_.flat_memory);
  }

  std::string wanted_;
  const Viewpoint& view_;
  const engine::Launch& launch_;
  std::optional<Value> found_;
  std::vector<std::string> names_;
};

}  // namespace

Value look_up(std::string_view name, const Viewpoint& view) { return Search(name, view).run(name); }

std::string plain_name(const std::string& mangled) {
  std::string name;
  int depth = 0;
  for (const char letter : demangle(mangled)) {
    depth += letter == '(' || letter == '<' ? 1 : 0;
    if (depth == 0 && (letter == ':' || letter == ' ')) {
      name.clear();
    } else if (depth == 0) {
      name += letter;
    }
    depth -= letter == ')' || letter == '>' ? 1 : 0;
  }
  return name;
}

}  // namespace softwarp::debug
