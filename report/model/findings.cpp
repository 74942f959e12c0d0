#include "report/model/findings.h"

#include <algorithm>
#include <array>
#include <set>

#include <nlohmann/json.hpp>

#include "support/io.h"
#include "support/text.h"

namespace softwarp::report {
namespace {

using DefectJson = nlohmann::ordered_json;

constexpr auto kKindNames = std::to_array<std::string_view>(
    {"out-of-bounds", "misaligned", "use-after-free", "bad-free", "bad-copy", "leak", "uninitialized", "race",
     "unfinished-copy", "divergent-barrier", "sync-mask", "deadlock", "fault", "refused-launch",
     "unsupported", "unchecked"});

std::string_view name_of(Defect::Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

std::string where(const Defect::Event& event) {
  if (event.line != 0) return text("{}:{}", event.file, event.line);
  if (event.ptx_line != 0) return text("PTX line {}", event.ptx_line);
  return event.function.empty() ? "the host" : text("in {}", event.function);
}

DefectJson fields_of(const Defect::Event& event) {
  DefectJson json = DefectJson::object();
  if (event.line != 0) json = {{"file", event.file}, {"line", event.line}};
  if (event.ptx_line != 0) json["ptx_line"] = event.ptx_line;
  if (!event.function.empty()) json["function"] = event.function;
  if (!event.text.empty()) json["source"] = event.text;
  for (const auto& [key, index] : {std::pair("block", event.block), {"thread", event.thread}}) {
    if (index) json[key] = {index->x, index->y, index->z};
  }
  return json;
}

DefectJson fields_of(const Defect& defect) {
  DefectJson json = {{"kind", name_of(defect.kind)}, {"message", defect.message}, {"count", defect.count}};
  if (!defect.kernel.empty()) json["kernel"] = defect.kernel;
  if (!defect.events.empty()) json.update(fields_of(defect.events[0]));
  if (const auto& memory = defect.allocation) {
    json["allocation"] = {{"space", memory->space},
                          {"address", memory->address},
                          {"size", memory->size},
                          {"description", memory->description}};
  }
  json["events"] = DefectJson::array();
  for (const Defect::Event& event : defect.events)
    json["events"].emplace_back(DefectJson{{"action", event.action}}).update(fields_of(event));
  return json;
}

Defect::Event read_event(const DefectJson& json) {
  const auto index = [&](const char* key) -> std::optional<ir::Dim3> {
    if (!json.contains(key)) return std::nullopt;
    return ir::Dim3{json[key].at(0), json[key].at(1), json[key].at(2)};
  };
  return {json.at("action"),
          json.value("file", ""),
          json.value("line", 0U),
          json.value("ptx_line", 0U),
          json.value("function", ""),
          json.value("source", ""),
          index("block"),
          index("thread")};
}

std::string spelled_out(const DefectJson& json, int indent) {
  return json.dump(indent, ' ', false, DefectJson::error_handler_t::replace);
}

std::string summary_of(const Defects& defects) {
  const std::vector<Defect>& all = defects.all();
  std::string result = text("{} finding{}", all.size(), all.size() == 1 ? "" : "s");
  for (const Defect& defect : all) {
    result += text("\n  {}", name_of(defect.kind));
    if (!defect.events.empty()) result += text(", {}", where(defect.events[0]));
    if (defect.count > 1) result += text(", {} times", with_commas(defect.count));
  }
  return result;
}

}  // namespace

// Which access of a race came first is chance. Where the host has no lines, the message tells two apart.
bool Defects::add(const Defect& defect) {
  std::set<std::string> places;
  for (const Defect::Event& event : defect.events) {
    if (event.block || defect.kernel.empty()) places.insert(where(event));
  }
  std::string key = text("{} {}", name_of(defect.kind), defect.kernel);
  for (const std::string& place : places) key += "\n" + place;
  if (defect.allocation) key += defect.allocation->space;
  if (defect.kernel.empty() && (defect.events.empty() || defect.events[0].line == 0)) key += defect.message;

  const auto [known, is_new] = by_key_.try_emplace(key, all_.size());
  if (is_new) {
    all_.push_back(defect);
  } else {
    all_[known->second].count += defect.count;
  }
  return is_new;
}

bool Defects::add_and_tell(const Defect& defect) {
  const bool is_new = add(defect);
  if (is_new) tell_user(to_text(defect));
  return is_new;
}

std::string to_text(const Defect& defect) {
  std::string result = text("{}: {}", name_of(defect.kind), defect.message);
  if (!defect.kernel.empty()) result += text(", in kernel {}", defect.kernel);
  for (const Defect::Event& event : defect.events) {
    result += text("\n  {}: {}", where(event), event.action);
    if (event.block && event.thread)
      result += text(" by block {}, thread {}", describe(*event.block), describe(*event.thread));
    if (!event.text.empty()) result += text("\n      {}", event.text);
  }
  if (defect.allocation) result += text("\n  memory: {}", defect.allocation->description);
  if (!defect.events.empty() && defect.events[0].line == 0)
    result += defect.kernel.empty() ? "\n  (nvcc -g gives the host's source lines)"
                                    : "\n  (nvcc -lineinfo gives source lines)";
  return result;
}

bool conclude(const Defects& defects, OutputFile& json) {
  if (!defects.all().empty()) tell_user(summary_of(defects));
  return json.finish(to_json(defects)) && defects.all().empty();
}

std::string to_json(const Defects& defects) {
  DefectJson json = {{"format", 1}, {"findings", DefectJson::array()}};
  for (const Defect& defect : defects.all()) json["findings"].push_back(fields_of(defect));
  return spelled_out(json, 2) + "\n";
}

std::string to_json_line(const Defect& defect) { return spelled_out(fields_of(defect), -1); }

Defect read_defect(std::string_view json_line) try {
  const DefectJson json = DefectJson::parse(json_line);
  const auto* kind = std::ranges::find(kKindNames, json.at("kind").get<std::string>());
  if (kind == kKindNames.end()) throw InputError("it is of an unknown kind");
  Defect defect{.kind = static_cast<Defect::Kind>(kind - kKindNames.begin()),
                .message = json.at("message"),
                .kernel = json.value("kernel", ""),
                .count = json.at("count")};
  for (const DefectJson& event : json.at("events")) defect.events.push_back(read_event(event));
  if (const auto memory = json.find("allocation"); memory != json.end())
    defect.allocation = {memory->at("space"), memory->at("address"), memory->at("size"),
                         memory->at("description")};
  return defect;
} catch (const DefectJson::exception& error) {
  throw InputError(error.what());
}

}  // namespace softwarp::report
