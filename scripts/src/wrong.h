// The wrong solutions. Each is stored as a patch to a right one, under a few lines of its own.

#ifndef SCRIPTS_SRC_WRONG_H_
#define SCRIPTS_SRC_WRONG_H_

#include <string>
#include <vector>

#include "catalog.h"

namespace kata::cli {

struct WrongSolution {
  std::string path;
  std::string name;
  std::string rule;   // That it breaks.
  std::string base;   // The right solution, from the project's root.
  std::string needs;  // For the defect to show: "interleaving", "data race", and so on.
  std::string why;

  std::string Id() const;  // For the progress file, where the name would give the defect away.
  std::string Code() const;
};

WrongSolution ReadWrongSolution(const std::string& path);
std::vector<WrongSolution> WrongSolutions(const Kata& kata);

// Those that break a required rule, so that a plain grade fails until they are mended.
std::vector<WrongSolution> BugsToHunt(const Kata& kata);

std::string WithoutComments(const std::string& code);

// With nothing that gives the defect away. Comments say what each line prevents, and the include
// guard names the right solution that it was made from.
std::string Disguised(const Kata& kata, const std::string& code);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_WRONG_H_
