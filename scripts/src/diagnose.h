// Turns what the compiler printed into what the candidate needs to know.

#ifndef SCRIPTS_SRC_DIAGNOSE_H_
#define SCRIPTS_SRC_DIAGNOSE_H_

#include <string>

#include "target.h"

namespace kata::cli {

// A headline, then the first few errors at the candidate's own lines.
std::string ExplainCompileFailure(const Target& target, const std::string& diagnostics);

// The first few warnings about the candidate's own lines.
std::string OwnWarnings(const Target& target, const std::string& diagnostics);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_DIAGNOSE_H_
