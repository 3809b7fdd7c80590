// Compiles a solution into a module that the kata's prebuilt grader loads, and runs that grader.
//
// Modules and verdicts are cached by the state of every file that the compiler reads; see inputs.h.

#ifndef SCRIPTS_SRC_MODULE_H_
#define SCRIPTS_SRC_MODULE_H_

#include <json/value.h>

#include <string>
#include <vector>

#include "inputs.h"
#include "scratch.h"
#include "support/process.h"
#include "target.h"

namespace kata::cli {

struct Flavour {
  bool asan = false;   // AddressSanitizer and UBSan in place of ThreadSanitizer.
  bool debug = false;  // With the names of variables, for gdb.
};

class Module {
 public:
  // Builds the grader if need be, then compiles the solution.
  Module(const Target& target, Flavour flavour);

  bool compiled() const { return compiled_; }
  const std::string& diagnostics() const { return diagnostics_; }  // The compiler's, whole.

  // The grader's report for these arguments. If `repeatable`, it may come from the cache.
  Json::Value Report(const std::vector<std::string>& arguments, bool repeatable) const;

  Command GraderCommand(const std::vector<std::string>& arguments) const;

 private:
  std::string Key(const Inputs& inputs) const;
  void Compile(const Inputs& before);

  const Target target_;
  const Flavour flavour_;
  const std::string build_;
  const std::string cache_;
  const Scratch scratch_;
  std::string key_;  // Empty if the files changed under the compiler, and nothing may be cached.
  bool compiled_ = false;
  std::string diagnostics_;
};

// Brings CMake targets up to date, showing progress if there is work to do. False if it cannot.
bool BuildTargets(bool asan, const std::vector<std::string>& targets);

// What CMake wrote to NAME.args.
std::vector<std::string> BuildArguments(const std::string& name, bool asan = false);

// The solution, the headers that it names, and all that the compiler read for it the last time.
Inputs InputsOf(const Target& target);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_MODULE_H_
