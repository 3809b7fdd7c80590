// A grade as text.

#ifndef SCRIPTS_SRC_REPORT_H_
#define SCRIPTS_SRC_REPORT_H_

#include <json/value.h>

#include <string>

namespace kata::cli {

// A line per rule, the first failure explained, and the verdict.
std::string DescribeGrade(const Json::Value& grade);

// The rule, then what went wrong and where. `rules` is as in a grade.
std::string DescribeFailure(const Json::Value& check, const Json::Value& rules);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_REPORT_H_
