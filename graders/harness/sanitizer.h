// Reads the report that a sanitizer printed before it ended a check.

#ifndef GRADERS_HARNESS_SANITIZER_H_
#define GRADERS_HARNESS_SANITIZER_H_

#include <optional>
#include <string>
#include <vector>

#include "harness/symbols.h"

namespace kata::grader {

struct SanitizerReport {
  struct Access {
    std::string what;  // "write", "earlier read", "freed"
    Frames frames;     // Within the solution.
  };

  bool race = false;
  std::string headline;
  std::vector<Access> accesses;  // At most two.
  std::string text;              // All of it, with bare addresses.
};

std::optional<SanitizerReport> FindSanitizerReport(const std::string& output,
                                                   const std::string& module);

// The text with functions and lines in place of addresses. This is slow.
std::string Symbolise(const SanitizerReport& report);

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_SANITIZER_H_
