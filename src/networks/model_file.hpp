#pragma once

#include "io/hdf5.hpp"
#include "networks/trainer.hpp"

// The layout of a model file; see docs/learning.md. An unfinished one is its own checkpoint.
namespace phaseline {

inline constexpr const char* model_format = "phaseline model";

/// A regressor is f(y) = x network(y / this y), so that training does not depend on the units.
struct Scales {
  double x = 1;
  double y = 1;
};

/// What a model file holds beside its numbers.
struct ModelRecord {
  /// regressor, generator or flow.
  std::string kind;
  /// Of its training, and the part of those that identifies A.
  Settings settings;
  Settings operator_identity;
  /// `pending` for a checkpoint.
  Status status;
  Scales scales;
  /// How many of the first layers are the model. Any others served its training alone.
  Index used_layers;
  /// The columns are step, training_loss and validation_loss.
  Table history;
};

void write_model(const hdf5::File& file, const ModelRecord& record, const TrainingState& state);

/// Throws InputError for a file that is not a whole model.
class ModelReader {
 public:
  explicit ModelReader(const std::filesystem::path& path);

  ModelRecord record() const;
  std::string code_version() const { return file_.text_attribute("code_version"); }
  /// Empty if the file has none of that name.
  std::vector<double> array(const std::string& path) const {
    return file_.has(path) ? file_.read(path) : std::vector<double>();
  }
  std::string kind() const { return file_.text_attribute("kind"); }
  Network<float> network() const;
  /// All but the optimizer's constants.
  void read_into(TrainingState& state) const;

 private:
  /// All of them, for a negative count.
  Network<float> first_layers(Index count) const;

  hdf5::File file_;
};

}  // namespace phaseline
