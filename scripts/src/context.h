// Where things are, as the entry script has worked out, and how the command ends on an error.

#ifndef SCRIPTS_SRC_CONTEXT_H_
#define SCRIPTS_SRC_CONTEXT_H_

#include <stdexcept>
#include <string>

namespace kata::cli {

enum ExitStatus : int { kPassed = 0, kFailed = 1, kWrongCall = 2 };

// A wrong call or a broken set-up. The message names the cause and the next step.
class Refusal : public std::runtime_error {
  using runtime_error::runtime_error;
};

std::string RootFolder();
std::string BuildFolder();
std::string WorkFolder();

// The command as the user would type it, followed by `rest`.
std::string Typed(const std::string& rest);

// As one word for a shell.
std::string Quoted(const std::string& text);

// Relative to the current folder if it lies within it.
std::string Shown(const std::string& path);

// Sixteen characters that stand for `text` in a file's name. The progress file holds some, so
// they are the same in every release.
std::string Digest(const std::string& text);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_CONTEXT_H_
