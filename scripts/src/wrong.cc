#include "wrong.h"

#include <filesystem>
#include <map>

#include "context.h"
#include "scratch.h"
#include "support/files.h"
#include "support/process.h"

namespace kata::cli {

WrongSolution ReadWrongSolution(const std::string& path) {
  std::map<std::string, std::string> fields;
  std::string last;
  for (const std::string& line : Lines(ReadFile(path).value_or(""))) {
    if (line.empty()) break;
    if (line.starts_with(' ')) {
      fields[last] += " " + Trim(line);
    } else {
      last = line.substr(0, line.find(':'));
      fields[last] = Trim(line.substr(line.find(':') + 1));
    }
  }
  for (const char* field : {"Rule", "Base", "Needs", "Why"}) {
    if (fields[field].empty()) {
      throw Refusal(path + " has no '" + field +
                    ":' line, so it is not a wrong solution; grade a C++ header");
    }
  }
  return {path,
          std::filesystem::path(path).stem(),
          fields["Rule"],
          fields["Base"],
          fields["Needs"],
          fields["Why"]};
}

std::string WrongSolution::Code() const {
  const Scratch scratch;
  const Finished patch = RunCommand(
      {{"patch", "--force", "--fuzz=0", "--reject-file=-", "--output=" + scratch.Path("code"),
        "--input=" + path, RootFolder() + "/" + base}});
  if (patch.status != 0) throw Refusal(path + " does not apply to " + base + ":\n" + patch.output);
  return ReadFile(scratch.Path("code")).value_or("");
}

std::vector<WrongSolution> WrongSolutions(const Kata& kata) {
  std::vector<WrongSolution> all;
  for (const std::string& path :
       FilesIn(RootFolder() + "/graders/" + kata.name + "/wrong", ".patch")) {
    all.push_back(ReadWrongSolution(path));
  }
  return all;
}

std::string WithoutComments(const std::string& code) {
  std::string bare;
  for (std::string line : Lines(code)) {
    bool in_string = false;
    std::size_t end = 0;
    for (; end < line.size() && (in_string || line.compare(end, 2, "//") != 0); ++end) {
      if (line[end] == '"') in_string = !in_string;
      if (line[end] == '\\') ++end;
    }
    const bool had_comment = end < line.size();
    line = line.substr(0, end);
    line.erase(line.find_last_not_of(' ') + 1);
    if (line.empty() && (had_comment || bare.empty() || bare.ends_with("\n\n"))) continue;
    bare += line + "\n";
  }
  return bare;
}

}  // namespace kata::cli
