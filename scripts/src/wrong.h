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

  std::string Code() const;
};

WrongSolution ReadWrongSolution(const std::string& path);
std::vector<WrongSolution> WrongSolutions(const Kata& kata);

// A right solution's comments say what each line prevents, which would give a defect away.
std::string WithoutComments(const std::string& code);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_WRONG_H_
