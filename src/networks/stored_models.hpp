#pragma once

#include "networks/flow.hpp"
#include "networks/model_file.hpp"

namespace phaseline {

// Models that a study names by a key, such as "solver.model".

/// Checks that the file is a finished model of one of these kinds, and returns what it fixes:
/// KEY_kind, KEY_inputs, KEY_outputs, KEY_parameters, and which rows of which file it learned from.
Settings model_facts(const Settings& files, const std::string& key,
                     const std::vector<std::string>& kinds);
/// The same, with the N and the shape of the signals that it gives.
Settings signal_model_facts(const Settings& files, const std::string& key,
                            const std::vector<std::string>& kinds);

/// Throws SettingError if `section`, such as "signal", draws rows that the model was trained on.
void refuse_training_rows(const Settings& settings, const std::string& key,
                          const std::string& section);

ModelReader open_model(const Settings& settings, const std::string& key);

struct StoredFlow {
  explicit StoredFlow(const ModelReader& model);
  StoredFlow(const StoredFlow&) = delete;
  StoredFlow& operator=(const StoredFlow&) = delete;
  ~StoredFlow() = default;

  Network<float> network;
  double margin;
  Flow<float> flow{network, margin};
  /// That of its training set.
  Eigen::VectorXd mean;
};

/// Loads a flow when it is first needed.
class LazyFlow {
 public:
  LazyFlow(Settings settings, std::string key)
      : settings_(std::move(settings)), key_(std::move(key)) {}
  const StoredFlow* operator->() const { return &**this; }
  const StoredFlow& operator*() const {
    return stored_ ? *stored_ : stored_.emplace(open_model(settings_, key_));
  }

 private:
  Settings settings_;
  std::string key_;
  mutable std::optional<StoredFlow> stored_;
};

}  // namespace phaseline
