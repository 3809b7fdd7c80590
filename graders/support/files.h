// Files and lines of text, for the graders and the command.

#ifndef GRADERS_SUPPORT_FILES_H_
#define GRADERS_SUPPORT_FILES_H_

#include <optional>
#include <string>
#include <vector>

namespace kata {

std::optional<std::string> ReadFile(const std::string& path);

enum class Durability { kCache, kSurvivesPowerLoss };

// WriteFile in two steps, for a change to several files. Make all the drafts first: a full disk
// then shows before any file is replaced. A draft that is not committed goes with this object.
class Draft {
 public:
  Draft(const std::string& path, const std::string& text, Durability durability);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  void Commit() const;

 private:
  [[noreturn]] void Fail(int error) const;

  const std::string path_;
  const std::string draft_;
  const Durability durability_;
};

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
