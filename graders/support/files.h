// Files and lines of text, for the graders and the command.

#ifndef GRADERS_SUPPORT_FILES_H_
#define GRADERS_SUPPORT_FILES_H_

#include <optional>
#include <string>
#include <vector>

namespace kata {

std::optional<std::string> ReadFile(const std::string& path);

enum class Durability { kCache, kSurvivesPowerLoss };

// Replaces the file in one step, so that a reader sees all of the old text or all of the new.
// Makes the folder if need be. Throws on failure.
void WriteFile(const std::string& path, const std::string& text,
               Durability durability = Durability::kCache);

// With links followed. The path itself if there is no such file.
std::string RealPath(const std::string& path);

// Without their line ends, LF or CRLF.
std::vector<std::string> Lines(const std::string& text);

std::string Trim(const std::string& text);
void ReplaceAll(std::string& text, const std::string& from, const std::string& to);
bool Contains(const std::string& text, const std::string& part);

}  // namespace kata

#endif  // GRADERS_SUPPORT_FILES_H_
