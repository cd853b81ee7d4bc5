// Simulates a sweep for cluster.py. Standard input has the workers and the four times of a
// Simulation, then a line for each point: its cost, its trials, and measured times of trials.
#include <iostream>
#include <iterator>
#include <sstream>

#include "../support/simulation.hpp"

int main() {
  phaseline::Simulation simulation{};
  std::cin >> simulation.workers >> simulation.latency >> simulation.request_seconds >>
      simulation.record_seconds >> simulation.row_seconds >> std::ws;
  std::vector<phaseline::Simulation::Load> loads;
  for (std::string text; std::getline(std::cin, text);) {
    std::istringstream line(text);
    phaseline::Simulation::Load& load = loads.emplace_back();
    line >> load.cost >> load.trials;
    load.seconds.assign(std::istream_iterator<double>(line), {});
  }
  const double efficiency = simulation.efficiency(loads);
  std::cout << efficiency << ' ' << simulation.seconds << '\n';
}
