#pragma once

#include "solvers/dictionary/methods.hpp"
#include "solvers/parts.hpp"

namespace phaseline {

/// Refuses data other than a real signal plus noise.
void require_denoising(const Settings& settings);

/// What the convolutional and the patch-wise solver share: the program, and its keys.
class DictionarySolver : public Solver, public KnowsParts {
 public:
  explicit DictionarySolver(const Settings& settings);

  /// `atoms` is the default of that key.
  static Declaration declaration(std::string name, std::string summary, std::string atoms,
                                 const std::vector<Key>& own);

  void prepare() override;
  Demand demand() const final;
  std::unique_ptr<Iteration> start(const Observation& observation) const final;
  std::map<std::string, std::vector<Index>> part_shapes() const override;

 protected:
  // Those of the method, which sees y less any background.
  virtual Demand method_demand() const = 0;
  virtual std::unique_ptr<Iteration> start_method(const Observation& observation) const = 0;

  /// For a signal that has this layout.
  DictionaryTask task(const AtomLayout& layout) const;
  Demand alternation_demand(const AtomLayout& layout) const;
  /// `model` is how R and D give y.
  std::string program(const std::string& model) const;

  Settings settings_;
  AtomLayout layout_;
  Sparsity sparsity_;

 private:
  bool learns() const {
    return !settings_.has("solver.dictionary") || settings_.flag("solver.learn");
  }

  Index capacity() const {
    return static_cast<Index>(settings_.real_or("solver.working_set", 1 << 24));
  }

  /// The windows of the background.
  std::optional<AtomLayout> windows_;
  std::vector<double> atoms_;
  bool is_planned_ = false;
};

}  // namespace phaseline
