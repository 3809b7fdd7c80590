// A schedule's events, folded into the rows that a person reads.

#ifndef SCRIPTS_SRC_TIMELINE_H_
#define SCRIPTS_SRC_TIMELINE_H_

#include <json/value.h>

#include <cstdint>
#include <string>
#include <vector>

namespace kata::cli {

// One thread at one line of the solution, or one thing that the check does.
struct Row {
  int thread = -1;  // -1 for a remark across all threads.
  std::int64_t time = 0;
  std::string place;  // The line's number, after its file's name if that is a helper header.
  std::string code;
  std::string effect;   // "wakes thread 2"
  bool atomic = false;  // The line reads or writes an atomic.
  bool failing = false;
};

struct Timeline {
  std::vector<std::string> threads;  // Names, by id.
  std::vector<Row> rows;             // The last is the failure.

  std::vector<int> Lanes() const;  // The threads that have a row.
};

// `source` is the solution's own file.
Timeline FoldTrace(const Json::Value& trace, const Json::Value& check, const std::string& source);

// Leaves out all but the last `count` rows, with a remark in their place.
void KeepLastRows(Timeline& timeline, std::size_t count);

std::string AsTable(const Timeline& timeline);
std::string AsPage(const Timeline& timeline, const std::string& title,
                   const std::string& explanation);

std::string Moment(std::int64_t nanoseconds);  // "12.5 ms"

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_TIMELINE_H_
