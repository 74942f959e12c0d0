// One configuration of a sweep. Its folder has a script that runs it, wherever that is, and what became of
// it.
#pragma once

#include <filesystem>

#include "cli/sweep/grid.h"
#include "cli/sweep/input_versions.h"
#include "report/model/sweep.h"

namespace softwarp::cli {

class Point {
 public:
  Point(std::filesystem::path folder, std::string script)
      : folder_(std::move(folder)), script_(std::move(script)) {}

  const std::filesystem::path& folder() const { return folder_; }
  std::string script_path() const { return folder_ / "run.sh"; }
  // Forgets any earlier run, and writes the script. Throws InputError.
  void prepare() const;
  // Whether the script has come to its end. Until then, the result stays pending.
  bool has_ended() const;
  void read(report::PointResult& result) const;

 private:
  std::filesystem::path folder_;
  std::string script_;
};

// A point's folder is named after all that decides its figures, so another sweep finds it, and a rebuilt
// program does not. The SOFTWARP_ variables are taken as they are when it is made.
class PointMaker {
 public:
  explicit PointMaker(std::filesystem::path folder);

  // Throws InputError if there can be no such device.
  Point make(const Grid& grid, const Grid::Values& values);
  // For when the points have run. Throws InputError.
  void note_outputs() { inputs_.save(); }

 private:
  size_t fingerprint_of(const std::string& path);
  size_t fingerprint_of_libraries(std::string_view program, const std::string& path);

  std::filesystem::path folder_;
  InputVersions inputs_{folder_ / "inputs"};
  std::string exports_;
  std::map<std::string, size_t> fingerprints_;
};

// As one word for the shell.
std::string shell_word(std::string_view word);

}  // namespace softwarp::cli
