// SARIF 2.1.0, which GitHub's code scanning and many editors read.
#include <filesystem>
#include <set>

#include <nlohmann/json.hpp>

#include "report/findings/outputs.h"
#include "support/text.h"

namespace softwarp::report {
namespace {

using Sarif = nlohmann::ordered_json;

// Relative to the working folder where it can be, as code scanning wants that of a file in the repository.
std::string uri_of(const std::filesystem::path& file) {
  std::error_code ignored;
  const std::filesystem::path relative =
      file.lexically_normal().lexically_relative(std::filesystem::current_path(ignored));
  const bool is_inside = !relative.empty() && *relative.begin() != "..";
  std::string uri = is_inside || file.is_relative() ? "" : "file://";
  for (const unsigned char byte : (is_inside ? relative : file).string()) {
    const bool is_plain = (byte < 128 && std::isalnum(byte) != 0) ||
                          std::string_view("/-._~").find(static_cast<char>(byte)) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : text("%{:02X}", byte);
  }
  return uri;
}

// Brackets would make a link, and braces a placeholder.
Sarif message_of(std::string plain) {
  for (const auto& [special, escaped] :
       {std::pair("\\", "\\\\"), {"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}})
    plain = replace_all(plain, special, escaped);
  return {{"text", plain}};
}

Sarif location_of(const Defect::Event& event) {
  Sarif location = {
      {"message",
       message_of(event.stream.empty() ? event.action : text("{} in {}", event.action, event.stream))}};
  if (event.line == 0) {
    location["logicalLocations"] = Sarif::array({{{"name", where(event)}}});
  } else {
    location["physicalLocation"] = {{"artifactLocation", {{"uri", uri_of(event.file)}}},
                                    {"region", {{"startLine", event.line}}}};
  }
  return location;
}

Sarif result_of(const Defect& defect) {
  std::string message = defect.message;
  if (!defect.kernel.empty()) message += text("\nKernel: {}", defect.kernel);
  if (!defect.remedy.empty()) message += text("\nTo mend it: {}", defect.remedy);
  Sarif result = {{"ruleId", name_of(defect.kind)},
                  {"level", defect.is_warning() ? "warning" : "error"},
                  {"message", message_of(message)},
                  {"occurrenceCount", defect.count}};
  for (size_t index = 0; index < defect.events.size(); ++index) {
    Sarif& location =
        result[index == 0 ? "locations" : "relatedLocations"].emplace_back(location_of(defect.events[index]));
    if (index != 0) location["id"] = index;
  }
  if (defect.is_suppressed) result["suppressions"] = Sarif::array({{{"kind", "external"}}});
  return result;
}

}  // namespace

std::string to_sarif(const Defects& defects) {
  Sarif rules = Sarif::array();
  Sarif results = Sarif::array();
  std::set<Defect::Kind> kinds;
  for (const Defect& defect : defects.all()) {
    if (kinds.insert(defect.kind).second) rules.push_back({{"id", name_of(defect.kind)}});
    results.push_back(result_of(defect));
  }
  const Sarif run = {{"tool", {{"driver", {{"name", "softwarp"}, {"rules", rules}}}}}, {"results", results}};
  const Sarif log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                     {"version", "2.1.0"},
                     {"runs", Sarif::array({run})}};
  return log.dump(2, ' ', false, Sarif::error_handler_t::replace) + "\n";
}

}  // namespace softwarp::report
