// Remembers the last failure of each kata and of each file, for `kata replay`.

#ifndef SCRIPTS_SRC_LAST_FAILURE_H_
#define SCRIPTS_SRC_LAST_FAILURE_H_

#include <json/value.h>

#include <string>

#include "target.h"

namespace kata::cli {

void RememberFailure(const Target& target, const Json::Value& grade);

// The failed check, with its "file"; null if there is none. An empty `file` stands for the one that
// was graded last.
Json::Value LastFailure(const Kata& kata, const std::string& file);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_LAST_FAILURE_H_
