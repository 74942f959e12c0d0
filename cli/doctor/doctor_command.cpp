#include "cli/doctor/doctor_command.h"

#include <algorithm>
#include <deque>

#include "cli/doctor/diagnosis.h"
#include "cli/installation.h"
#include "frontend/binary/embedded_ptx.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::cli {
namespace {

struct Subject {
  explicit Subject(const std::string& path) : mapped(path), diagnosis{path} {}

  binary::MappedFile mapped;
  Diagnosis diagnosis;
  std::optional<DeviceCode> code;
};

void refuse_unless_code(const std::string& path, std::string_view bytes) {
  if (bytes.empty() && read_file(path, kModuleSize).empty()) throw InputError(text("{} is empty", path));
  if (path.ends_with(".cu")) throw InputError(text("{} is source code; compile it with nvcc first", path));
  if (bytes.starts_with("#!") || path.ends_with(".py"))
    throw InputError(
        text("{} is a script; name the programs or libraries that it uses, or just run it", path));
  if (!binary::may_hold_ptx(bytes))
    throw InputError(text("{} is no program, library, object file, fatbin, cubin or PTX", path));
}

// The file, and then each library that it needs, directly or not.
std::deque<Subject> gather(const std::string& path) {
  std::deque<Subject> subjects;
  refuse_unless_code(path, subjects.emplace_back(path).mapped.bytes());
  for (size_t next = 0; next != subjects.size();) {
    Subject& subject = subjects[next++];
    try {
      subject.code.emplace(subject.mapped.bytes());
      if (!binary::ElfFile::is_elf(subject.mapped.bytes())) continue;
      const binary::ElfFile file(subject.mapped.bytes());
      if (!file.section(".dynamic") && !file.section(".init")) continue;  // it has yet to be linked
      diagnose_linking(file, subject.diagnosis);
      for (const std::string& library : find_libraries(file, subject.diagnosis)) {
        if (std::ranges::none_of(subjects,
                                 [&](const Subject& known) { return known.diagnosis.file == library; }))
          subjects.emplace_back(library);
      }
    } catch (const InputError& error) {
      throw InputError(text("cannot read {}: {}", subject.diagnosis.file, error.what()));
    }
  }
  return subjects;
}

device::Profile choose_device(const DoctorOptions& options, const std::deque<Subject>& subjects) {
  return device::choose_profile(options.device, options.overrides, [&](int architecture) {
    return std::ranges::all_of(
        subjects, [&](const Subject& each) { return !each.code || each.code->suits(architecture); });
  });
}

std::string to_text(const Diagnosis& diagnosis) {
  std::string rows;
  const auto add = [&](std::string_view label, std::string_view row) {
    rows += text("  {:<10}{}\n", text("{}:", label), row);
  };
  for (const auto& [label, fact] : diagnosis.facts) add(label, fact);
  for (const std::string& gap : diagnosis.gaps) add("lacking", gap);
  for (const std::string& obstacle : diagnosis.obstacles) add("problem", obstacle);
  return rows.empty() ? "" : text("{}\n{}", diagnosis.file, rows);
}

}  // namespace

int run_doctor(const DoctorOptions& options) {
  const std::string on_path = find_program(options.file);
  std::error_code ignored;
  std::deque<Subject> subjects =
      gather(on_path.empty() || std::filesystem::exists(options.file, ignored) ? options.file : on_path);
  const device::Profile device = choose_device(options, subjects);
  bool has_obstacles = false;
  bool has_gaps = false;
  bool uses_cuda = false;
  for (auto& [mapped, diagnosis, code] : subjects) {
    if (code) code->diagnose(device, diagnosis);
    print_output(to_text(diagnosis));
    has_obstacles |= !diagnosis.obstacles.empty();
    has_gaps |= !diagnosis.gaps.empty();
    uses_cuda |= std::ranges::any_of(diagnosis.facts, [](const auto& fact) { return fact.first != "needs"; });
  }
  if (has_obstacles) {
    print_output("It cannot run as it is.\n");
  } else if (has_gaps) {
    print_output(
        "It runs unless it gets to what is lacking, which gives a CUDA error and a message. Try it, or leave "
        "that out.\n");
  } else if (uses_cuda) {
    print_output("Nothing is lacking.\n");
  } else {
    print_output(
        text("{} shows no use of CUDA. If it loads a library while it runs, examine that.\n", options.file));
  }
  return has_obstacles || has_gaps ? 1 : 0;
}

}  // namespace softwarp::cli
