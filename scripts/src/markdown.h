#ifndef SCRIPTS_SRC_MARKDOWN_H_
#define SCRIPTS_SRC_MARKDOWN_H_

#include <string>

namespace kata::cli {

// Markdown as it is best read on a terminal: prose and the table of rules are wrapped to its width,
// comments are left out, and code stays as it is.
std::string Readable(const std::string& markdown, const std::string& indent = "");

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_MARKDOWN_H_
