#include "diagnose.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <optional>
#include <vector>

#include "context.h"
#include "inputs.h"
#include "support/files.h"
#include "terminal.h"
#include "wrong.h"

namespace kata::cli {
namespace {

constexpr std::size_t kDiagnosticsShown = 3;

// A line of the form FILE:LINE:COLUMN: TEXT.
struct Diagnostic {
  std::string file;
  int line = 0;
  int column = 0;
  std::string text;
  bool own = false;

  bool IsError() const { return text.starts_with("error: ") || text.starts_with("fatal error: "); }
  bool IsWarning() const { return text.starts_with("warning: "); }
};

std::vector<Diagnostic> ParseDiagnostics(const Target& target, const std::string& output) {
  const auto beside = [](const std::string& file, const std::string& source) {
    return file.starts_with(source.substr(0, source.rfind('/') + 1));
  };
  std::vector<Diagnostic> all;
  for (const std::string& line : Lines(output)) {
    for (std::size_t colon = line.find(':'); line.starts_with('/') && colon != std::string::npos;
         colon = line.find(':', colon + 1)) {
      Diagnostic one = {.file = line.substr(0, colon)};
      int length = 0;
      if (std::sscanf(line.c_str() + colon, ":%d:%d:%n", &one.line, &one.column, &length) != 2 ||
          length == 0)
        continue;
      one.text = Trim(line.substr(colon + length));
      const std::string includes = RootFolder() + "/katas/include/";
      const bool library = IsLibraryHeader(one.file) ||
                           one.file.starts_with(RootFolder() + "/graders/") ||
                           one.file.starts_with(includes + "kata/");
      one.own =
          one.file == target.source ||
          (!library && (beside(one.file, target.source) ||
                        beside(one.file, RealPath(target.source)) || beside(one.file, includes)));
      all.push_back(one);
      break;
    }
  }
  return all;
}

// For an error within a library's template: the candidate's line that it was used from. g++ says
// so before the error, and clang in the notes after it.
std::optional<Diagnostic> OwnOrigin(const std::vector<Diagnostic>& all, std::size_t error) {
  if (all[error].own) return all[error];
  std::optional<Diagnostic> origin;
  for (std::size_t i = error; i-- > 0 && Contains(all[i].text, "required ");) {
    if (all[i].own) origin = all[i];
  }
  for (std::size_t i = error + 1; !origin && i < all.size() && all[i].text.starts_with("note: ");
       ++i) {
    if (all[i].own && Contains(all[i].text, "requested here")) origin = all[i];
  }
  return origin;
}

std::string AtOwnLine(const Diagnostic& place, const std::string& text) {
  const std::vector<std::string> lines = Lines(ReadFile(place.file).value_or(""));
  std::string shown = Shown(place.file) + ":" + std::to_string(place.line) + ":" +
                      std::to_string(place.column) + ": " + Cut(text, 400) + "\n";
  if (place.line > 0 && place.line <= static_cast<int>(lines.size())) {
    shown += "    " + Cut(Trim(lines[place.line - 1]), 200) + "\n";
  }
  return shown;
}

bool Defines(const std::string& code, const std::string& name) {
  for (const std::string& head : {"class " + name, "struct " + name}) {
    for (const char* after : {" ", "{", ":", "\n"}) {
      if (Contains(code, head + after)) return true;
    }
  }
  return false;
}

bool LeavesABraceOpen(const std::string& code) {
  return std::count(code.begin(), code.end(), '{') > std::count(code.begin(), code.end(), '}');
}

// The commonest reasons why a file is not a solution at all. Its text only words the message.
std::string WhatTheFileIs(const Target& target, bool class_missing) {
  std::string code = ReadFile(target.source).value_or("");
  const std::string wanted = "kata::" + target.kata.ClassName();
  if (code.find('\0') != std::string::npos) {
    return "the file is not UTF-8 text; if it is UTF-16, save it as UTF-8";
  }
  if (Trim(code).empty() || Trim(code) == "\xef\xbb\xbf") {
    return "the file is empty; it should define " + wanted + ". Has it been saved?";
  }
  if (!class_missing) return "";
  code = WithoutComments(code);
  if (Defines(code, target.kata.ClassName())) {
    return "class " + target.kata.ClassName() +
           " is outside namespace kata; put it in `namespace kata { ... }`";
  }
  for (const Kata& other : AllKatas()) {
    if (!Defines(code, other.ClassName())) continue;
    return "this is a solution to " + other.name + ", not to " + target.kata.name +
           "; grade it with " + Typed("grade " + other.name + " " + Quoted(Shown(target.file)));
  }
  return "the file does not match the interface: it does not define " + wanted;
}

}  // namespace

std::string ExplainCompileFailure(const Target& target, const std::string& diagnostics) {
  const std::vector<Diagnostic> all = ParseDiagnostics(target, diagnostics);
  const std::string marker = "kata interface: ";
  std::vector<std::string> own;
  std::string lacking;
  std::string foreign;
  bool class_missing = false;
  bool broken = false;  // There is an error in the candidate's own text, whatever the adapter does.
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::string& text = all[i].text;
    if (!all[i].IsError()) continue;
    const std::size_t mark = text.find(marker);
    if (mark != std::string::npos) {
      const std::size_t begin = mark + marker.size();
      lacking += "\n  " + text.substr(begin, text.find(" :kata interface") - begin);
    } else if (const std::optional<Diagnostic> origin = OwnOrigin(all, i)) {
      broken = broken || (lacking.empty() && foreign.empty());
      const std::string shown = AtOwnLine(*origin, text);
      if (own.size() < kDiagnosticsShown && (own.empty() || own.back() != shown))
        own.push_back(shown);
    } else {
      class_missing = class_missing || (Contains(text, "'" + target.kata.ClassName() + "'") &&
                                        Contains(text, "'kata'"));
      if (foreign.empty()) foreign = text;
    }
  }
  // An unclosed brace hides the class too, and then the braces are the news.
  const std::string code = WithoutComments(ReadFile(target.source).value_or(""));
  const std::string headline = std::string("the file does not compile") +
                               (LeavesABraceOpen(code) ? "; it seems to leave a brace open" : "");
  class_missing = class_missing && !(broken && Contains(code, "namespace kata") &&
                                     Defines(code, target.kata.ClassName()));
  if (std::string what = WhatTheFileIs(target, class_missing); !what.empty()) return what;
  if (!broken && !lacking.empty()) {
    return "the class does not match the interface: kata::" + target.kata.ClassName() +
           " needs, as a public member," + lacking;
  }
  if (!own.empty()) {
    std::string text = headline + "\n";
    for (const std::string& error : own) text += Indent(error, "  ");
    return Trim(text);
  }
  if (!foreign.empty()) {
    return (LeavesABraceOpen(code) ? headline : "the file does not match the interface") +
           ". Using it gave:\n  " + Cut(foreign, 400);
  }
  return "the compiler or the linker gave up (its limits are 15 s and 3 GiB):\n" +
         Indent(Cut(diagnostics, 1500), "  ");
}

std::string OwnWarnings(const Target& target, const std::string& diagnostics) {
  std::string text;
  std::size_t count = 0;
  for (const Diagnostic& one : ParseDiagnostics(target, diagnostics)) {
    if (one.own && one.IsWarning() && ++count <= kDiagnosticsShown)
      text += AtOwnLine(one, one.text);
  }
  return text;
}

}  // namespace kata::cli
