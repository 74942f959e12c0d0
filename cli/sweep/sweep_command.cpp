#include "cli/sweep/sweep_command.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cli/installation.h"
#include "cli/run/supervisor.h"
#include "cli/sweep/runners.h"
#include "sim/tools/profile/metrics.h"
#include "support/host/cores.h"
#include "support/io.h"
#include "support/output_file.h"
#include "support/text.h"

namespace softwarp::cli {
namespace {

using report::PointResult;

std::string metric_to_plot(const SweepOptions& options) {
  const char* no_timing = std::getenv("SOFTWARP_NO_TIMING");
  if (options.metric.empty())
    return no_timing && *no_timing == '1' ? "smsp__inst_executed.sum" : "gpu__time_duration.sum";
  const std::vector<std::string> known = profiler::metric_names();
  if (std::ranges::count(known, options.metric) == 0)
    throw InputError(
        text("--metric: no metric is called '{}'{}", options.metric, suggestion(options.metric, known)));
  return options.metric;
}

// The points' scripts inherit the lock, so it lasts while any of them runs, even if the tool is killed.
void take_folder(const std::filesystem::path& folder) {
  if (!exists(folder / "points") && (exists(folder / "results.csv") || exists(folder / "plot.html")))
    throw InputError(
        text("{} has results that are not a sweep's; choose another folder with --output", folder.string()));
  std::error_code error;
  create_directories(folder / "points", error);
  if (error) throw InputError(text("cannot make {}: {}", folder.string(), error.message()));
  const int lock = open((folder / "points" / "lock").c_str(), O_RDWR | O_CREAT, 0666);
  if (flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  tell_user(text("waiting for another sweep in {}, or for points that it has left running", folder.string()));
  flock(lock, LOCK_EX);
}

class SweepRun {
 public:
  // Finds the mistakes that would fail every point.
  explicit SweepRun(const SweepOptions& options)
      : options_(options),
        grid_(options),
        axis_(grid_.axis_to_plot(options.axis)),
        metric_(metric_to_plot(options)),
        sweep_{join(options.profile.command, " "), grid_.axis_names()},
        maker_(std::filesystem::absolute(options.folder).lexically_normal() / "points") {
    const std::string& program = options.profile.command[0];
    if (program.find('{') == std::string::npos && access(find_program(program).c_str(), X_OK) != 0)
      throw InputError(text("cannot run {}: there is no such program", program));

    for (const Grid::Values& values : grid_.points()) {
      PointResult& result = sweep_.points.emplace_back(PointResult{values, ""});
      try {
        points_.push_back(maker_.make(grid_, values));
        result.folder = "points" / points_.back().folder().filename();
        results_.push_back(sweep_.points.size() - 1);
      } catch (const InputError& error) {
        result.status = PointResult::Status::Failed;
        result.error = error.what();
      }
    }
    if (points_.empty()) throw InputError(sweep_.points[0].error);
  }

  void run(Interruptions& interruptions) {
    const size_t all = points_.size();
    keep_those_to_run(interruptions.signal() == 0);
    if (interruptions.signal() != 0) return;
    if (points_.size() != all)
      tell_user(text("{} of {} points are there from an earlier sweep; --fresh runs them again",
                     all - points_.size(), all));
    size_t ended = 0;
    const auto on_end = [&](size_t index) {
      PointResult& result = sweep_.points[results_[index]];
      points_[index].read(result);
      if (result.status == PointResult::Status::Pending) {
        if (interruptions.signal() != 0) return;
        result.status = PointResult::Status::Failed;
        result.error = options_.slurm
                           ? "its job was stopped, or could not write here; see the logs in the folder slurm"
                           : "it was killed, or the disk is full";
      }
      tell_user(
          text("[{}/{}] {}: {}", ++ended, points_.size(), label_of(sweep_, result), name_of(result.status)));
    };
    options_.slurm ? run_on_slurm(points_, options_, interruptions, on_end)
                   : run_locally(points_, options_.jobs.value_or(usable_cores()), interruptions, on_end);
    maker_.note_outputs();
  }

  // True if all is well.
  bool conclude() {
    const std::filesystem::path folder = options_.folder;
    bool is_saved = OutputFile(folder / "results.csv").finish(report::to_csv(sweep_));
    is_saved &= OutputFile(folder / "plot.html").finish(report::to_html(sweep_, axis_, metric_));
    std::map<PointResult::Status, size_t> counts;
    constexpr size_t kMostShown = 10;
    for (const PointResult& point : sweep_.points) {
      if (++counts[point.status] > kMostShown || point.error.empty()) continue;
      tell_user(text("{}: {}{}", label_of(sweep_, point), point.error,
                     point.folder.empty() ? "" : text(" (see {})", (folder / point.folder).string())));
    }
    std::vector<std::string> tally;
    tally.reserve(counts.size());
    for (const auto& [status, count] : counts) tally.push_back(text("{} {}", count, name_of(status)));
    const bool is_whole = counts[PointResult::Status::Ok] == sweep_.points.size();
    tell_user(text("{}{}{}", join(tally, ", "),
                   is_saved ? text("; results.csv and plot.html are in {}", options_.folder) : "",
                   is_whole ? ""
                            : text(". The same command{} runs those that are not ok",
                                   options_.fresh ? " without --fresh" : "")));
    return is_saved && is_whole;
  }

 private:
  void keep_those_to_run(bool will_run) {
    const std::vector<size_t> results = std::exchange(results_, {});
    const std::vector<Point> points = std::exchange(points_, {});
    for (size_t i = 0; i < points.size(); ++i) {
      PointResult earlier = sweep_.points[results[i]];
      if (!options_.fresh) points[i].read(earlier);
      if (earlier.status == PointResult::Status::Ok || !will_run) {
        sweep_.points[results[i]] = std::move(earlier);
      } else {
        points_.push_back(points[i]);
        results_.push_back(results[i]);
      }
    }
    for (const Point& point : points_) point.prepare();
  }

  const SweepOptions& options_;
  Grid grid_;
  size_t axis_;
  std::string metric_;
  report::Sweep sweep_;
  PointMaker maker_;
  std::vector<Point> points_;
  std::vector<size_t> results_;  // where each of those is in the sweep
};

}  // namespace

int run_sweep(const SweepOptions& options) {
  export_options(options.profile);
  SweepRun sweep(options);
  take_folder(options.folder);
  Interruptions interruptions;
  wait_for_slurm(options, interruptions);
  bool has_run = true;
  try {
    sweep.run(interruptions);
  } catch (const InputError& error) {
    tell_user(error.what());
    has_run = false;
  }
  const bool is_good = sweep.conclude() && has_run;
  return interruptions.signal() != 0 ? end_by_signal(interruptions.signal()) : is_good ? 0 : 1;
}

}  // namespace softwarp::cli
