// The program behind scripts/benchmark.

#include <algorithm>
#include <cstdio>
#include <utility>

#include "context.h"
#include "sections.h"
#include "terminal.h"

namespace kata::cli {

void PrintRow(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += " " + cell + " |";
  Print(row + "\n");
}

void PrintHeader(const std::vector<std::string>& cells) {
  Print("\n");
  PrintRow(cells);
  PrintRow(std::vector<std::string>(cells.size(), "---"));
}

void Remark(const std::string& text) { std::fprintf(stderr, "  %s\n", text.c_str()); }

double Median(std::vector<double> values) {
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double Largest(const std::vector<double>& values) {
  return values.empty() ? 0 : *std::max_element(values.begin(), values.end());
}

std::string Fixed(double value, int decimals) {
  char text[32];
  std::snprintf(text, sizeof(text), "%.*f", decimals, value);
  return text;
}

namespace {

int Main(std::vector<std::string> words) {
  const std::pair<std::string, bool (*)(const Scope&)> sections[] = {
      {"speed", Speed}, {"scaling", Scaling},   {"margins", Margins},
      {"real", Real},   {"thorough", Thorough}, {"steadiness", Steadiness}};
  words.resize(3);
  const Scope scope = {words[1].empty() ? AllKatas() : std::vector{FindKata(words[1])}, words[2]};
  std::string names;
  bool found = false;
  bool sound = true;
  for (const auto& [name, run] : sections) {
    names += " " + name;
    if (!words[0].empty() && words[0] != name) continue;
    found = true;
    sound = run(scope) && sound;
  }
  if (!found) throw Refusal("usage: benchmark [SECTION [KATA [NAME]]]. The sections are:" + names);
  return sound ? kPassed : kFailed;
}

}  // namespace
}  // namespace kata::cli

int main(int argc, char** argv) {
  try {
    return kata::cli::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "benchmark: %s\n", error.what());
    return kata::cli::kWrongCall;
  }
}
