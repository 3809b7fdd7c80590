// The parts of the benchmark. Each prints Markdown tables, and is false if a verdict was wrong.
// docs/benchmarks.md describes their methods.

#ifndef SCRIPTS_BENCH_SECTIONS_H_
#define SCRIPTS_BENCH_SECTIONS_H_

#include <string>
#include <vector>

#include "catalog.h"

namespace kata::cli {

struct Scope {
  std::vector<Kata> katas;
  std::string name;  // Only the solutions whose names contain it.
};

bool Margins(const Scope& scope);
bool Real(const Scope& scope);
bool Thorough(const Scope& scope);
bool Steadiness(const Scope& scope);
bool Speed(const Scope& scope);
bool Scaling(const Scope& scope);

void PrintHeader(const std::vector<std::string>& cells);
void PrintRow(const std::vector<std::string>& cells);

// Goes to standard error, beside the tables.
void Remark(const std::string& text);

double Median(std::vector<double> values);
double Largest(const std::vector<double>& values);
std::string Fixed(double value, int decimals);

}  // namespace kata::cli

#endif  // SCRIPTS_BENCH_SECTIONS_H_
