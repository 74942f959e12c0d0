#include "cli/sweep/point.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <set>

#include "cli/doctor/diagnosis.h"
#include "cli/installation.h"
#include "frontend/binary/elf_file.h"
#include "report/model/journal.h"
#include "report/model/json.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::cli {
namespace {

namespace fs = std::filesystem;
using Status = report::PointResult::Status;

// It may be told to stop, and has then not come to its end, whatever the program makes of that.
constexpr std::string_view kScript = R"(#!/bin/sh
point={}
trap 'exit 1' HUP INT TERM
rm -f "$point/status" "$point/profile.json"
{}(cd {} && exec {} profile --json "$point/profile.json" {}) </dev/null >"$point/stdout" 2>"$point/stderr"
echo $? >"$point/status.part" && mv "$point/status.part" "$point/status"
)";

// What the program or the tool last said, other than a launch's summary.
std::string last_words(const std::string& errors) {
  std::string_view last;
  for (const std::string_view line : split(errors, '\n')) {
    if (line.starts_with(' ')) last = {};
    if (!line.empty() && !line.starts_with(' ') && !line.starts_with("softwarp: no launch")) last = line;
  }
  return std::string(last.substr(0, 300));
}

std::string describe_exit(int64_t status) {
  constexpr int kSignalled = 128;
  if (status <= kSignalled || status > kSignalled + SIGSYS) return text("exit status {}", status);
  return text("exit status {} ({})", status, strsignal(static_cast<int>(status) - kSignalled));
}

// These are known by their contents, so building them again changes nothing.
bool is_program_file(const std::string& word) {
  std::error_code ignored;
  const std::string extension = fs::path(word).extension();
  return fs::is_regular_file(word, ignored) &&
         (access(word.c_str(), X_OK) == 0 ||
          std::ranges::count(split(".py .sh .cu .ptx .asm", ' '), extension) != 0);
}

}  // namespace

std::string shell_word(std::string_view word) { return text("'{}'", replace_all(word, "'", R"('\'')")); }

void Point::prepare() const {
  std::error_code ignored;  // writing the script says what is wrong
  fs::create_directories(folder_, ignored);
  fs::remove(folder_ / "status", ignored);
  replace_file(script_path(), script_);
}

bool Point::has_ended() const { return access((folder_ / "status").c_str(), F_OK) == 0; }

void Point::read(report::PointResult& result) const try {
  if (!has_ended()) return;
  std::error_code ignored;
  const int64_t status = parse_integer(trim(read_file(folder_ / "status"))).value_or(-1);
  const std::string json = folder_ / "profile.json";
  const report::ProgramProfile profile = status == 0 || fs::exists(json, ignored)
                                             ? report::read_json(read_file(json), json)
                                             : report::ProgramProfile{};
  result.error = profile.failures.empty() ? "" : profile.failures.front();
  if (status != 0) {
    const std::string cause = result.error.empty() ? last_words(read_file(folder_ / "stderr")) : result.error;
    throw InputError(describe_exit(status) + (cause.empty() ? "" : ": " + cause));
  }
  if (profile.launches.empty())
    throw InputError(result.error.empty() ? "no launch was profiled" : result.error);
  if (result.values[0].empty()) result.values[0] = profile.device.name;
  result.kernels = report::means_by_kernel(profile);
  result.status = profile.failures.empty() ? Status::Ok : Status::Incomplete;
} catch (const InputError& error) {
  result.status = Status::Failed;
  result.error = error.what();
}

PointMaker::PointMaker(fs::path folder) : folder_(std::move(folder)) {
  for (const char* name : {"SOFTWARP_JSON", "SOFTWARP_CSV", "SOFTWARP_HTML", "SOFTWARP_TRACE",
                           "SOFTWARP_DEVICE", report::Journal::kVariable})
    unsetenv(name);
  std::set<std::string_view> settings;
  for (char** variable = environ; *variable; ++variable) {
    const std::string_view setting = *variable;
    const bool changes_no_figure =
        setting.starts_with("SOFTWARP_THREADS=") || setting.starts_with("SOFTWARP_CACHE_");
    if (setting.starts_with("SOFTWARP_") && !changes_no_figure) settings.insert(setting);
  }
  for (const std::string_view setting : settings) exports_ += text("export {}\n", shell_word(setting));
}

size_t PointMaker::fingerprint_of(const std::string& path) {
  const auto [entry, is_new] = fingerprints_.try_emplace(path);
  if (!is_new) return entry->second;
  const binary::MappedFile file(path);
  return entry->second =
             std::hash<std::string_view>{}(file.bytes()) + fingerprint_of_libraries(file.bytes(), path);
}

size_t PointMaker::fingerprint_of_libraries(std::string_view program, const std::string& path) {
  if (!program.starts_with("\177ELF")) return 0;
  Diagnosis unused{path};
  size_t sum = 0;
  for (const std::string& library : find_libraries(binary::ElfFile(program), unused))
    sum += fingerprint_of(library);
  return sum;
}

Point PointMaker::make(const Grid& grid, const Grid::Values& values) {
  std::string arguments = values[0].empty() ? "" : text("--device {} ", shell_word(values[0]));
  std::vector<std::string> overrides = device::overrides_in_environment();
  for (const std::string& each : grid.overrides_at(values)) {
    arguments += text("--set {} ", shell_word(each));
    overrides.push_back(each);
  }
  std::string key = device::to_toml(
      device::load_profile(values[0].empty() ? device::builtin_names().front() : values[0], overrides));

  const std::vector<std::string> command = grid.command_at(values);
  key += text("{} {}", fingerprint_of(library_folder() / "libsoftwarp-core.so"),
              fingerprint_of(find_program(command[0])));
  arguments += "--";
  for (const std::string& word : command) {
    arguments += ' ' + replace_all(shell_word(word), "{folder}", R"('"$point"')");
    if (is_program_file(word)) {
      key += text(" {}", fingerprint_of(word));
    } else {
      key += text(" {} {}", inputs_.version_of(word), inputs_.version_of(word.substr(word.find('=') + 1)));
    }
  }
  const fs::path folder = folder_ / text("{:016x}", std::hash<std::string>{}(key + exports_ + arguments));
  return {folder, text(kScript, shell_word(folder.string()), exports_,
                       shell_word(fs::current_path().string()), shell_word(tool_path().string()), arguments)};
}

}  // namespace softwarp::cli
