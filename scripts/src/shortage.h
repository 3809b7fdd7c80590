// Recognises a machine that lacks processes or memory, so that the solution is not blamed for it.

#ifndef SCRIPTS_SRC_SHORTAGE_H_
#define SCRIPTS_SRC_SHORTAGE_H_

#include <exception>
#include <string>

#include "support/process.h"

namespace kata::cli {

// The cause and the remedy, if the run of this tool failed for such a lack; otherwise empty. Going
// over the command's own limits is not one.
std::string Shortage(const std::string& tool, const Command& command, const Finished& run);

// The error's message, and the remedy if it is such a lack.
std::string WithRemedy(const std::exception& error);

// What to do if this output shows that ThreadSanitizer cannot start; otherwise empty.
std::string SanitizerRemedy(const std::string& output);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_SHORTAGE_H_
