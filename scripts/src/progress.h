// What the user has done, in work/progress.json. docs/practice.md describes the format.

#ifndef SCRIPTS_SRC_PROGRESS_H_
#define SCRIPTS_SRC_PROGRESS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "catalog.h"

namespace kata::cli {

struct Progress {
  enum Passed : int { kNothing, kRequired, kSenior };
  int passed = kNothing;  // The best so far.
  int hints = 0;          // Given for this attempt.

  std::int64_t timed_start = 0;  // Of the mock interview under way, in Unix seconds; or zero.
  int timed_minutes = 0;

  std::string bug;  // The id of the wrong solution that the attempt began as, if it did.
  bool bug_mended = false;
  std::vector<std::string> bugs_seen;

  std::int64_t SecondsLeft() const;  // Negative once the time is up.
  bool Timed() const { return timed_start != 0; }
};

// A damaged file is set aside, with a message, and reads as empty.
Progress ReadProgress(const Kata& kata);

// Reads, changes and writes, under a lock on the work folder. `commit` is for changes to other
// files that belong with this one: it runs once the new progress is on the disk, just before that
// replaces the old. If either function throws, the progress stays as it was.
void UpdateProgress(const Kata& kata, const std::function<void(Progress&)>& change,
                    const std::function<void()>& commit = nullptr);

// A path that is free: STEM-DATE-TIME.EXTENSION.
std::string DatedName(const std::string& stem, const std::string& extension);

std::string Minutes(std::int64_t seconds);  // "12 min 05 s"

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_PROGRESS_H_
