#pragma once

#include "data/split.hpp"
#include "train/network.hpp"

namespace netkiln {

class Run;
struct Experiment;

struct InputFile {
  /// `-` is standard input.
  std::string path;
  /// The targets of an NPY or IDX file, which holds only one array.
  std::string targets;
  /// `dataset.OPTION=VALUE`, about how the file is spelled.
  std::vector<std::string> settings;
};

/// A trained network, and the way by which new rows reach it.
struct Predictor {
  Network network;
  /// The one that it was trained on, whose options settle what a new file leaves open; or none.
  Choice<Dataset> dataset;
  /// For each input of the encoding, whether the wanted answers depend on it. Empty means all.
  std::vector<bool> needed = {};
  /// How the run read its tables, by their SHA-256.
  Entries<std::string> schemas = {};

  /// One that `is_measured` has not seen the held-out rows, even if the run has a refit.
  static Predictor of(const Run& run, const Experiment& experiment, bool is_measured = false);

  /// New rows may lack an array that no answer depends on.
  bool reads(Index input) const;
  /// The encoding, with only the inputs that are read.
  Encoding read_encoding() const;
};

/// Whether it is a tagger or a language model.
bool answers_each_token(const Network& network);

/// Rows that are ready for the network.
struct NewSplit {
  std::shared_ptr<const Split> split;
  /// As they were read, or for a text its tokens.
  RawRows raw;
  /// How many rows came before these.
  Index first_row;
  /// The split reads the given cells themselves, and so follows a change of their values.
  bool shares_cells = false;
};

/// Encodes new rows a piece at a time, and gathers what they have that training did not.
class NewRowEncoder {
 public:
  /// With `with_targets`, the rows must have each target that is not an input.
  NewRowEncoder(const Predictor& predictor, bool with_targets);

  /// With `drops_unlabelled`, the split lacks the rows that no head can measure.
  NewSplit encode(const RawRows& given, bool drops_unlabelled = false);
  /// For a split that shares its cells, once the first `count` of those hold the next rows. Their
  /// texts must all be known.
  std::shared_ptr<const Split> encode_again(const RawRows& rows,
                                            const std::shared_ptr<const Split>& whole, Index count);
  /// Of all the rows so far.
  std::vector<std::string> warnings() const;
  /// Forgets those rows.
  void start_over();

 private:
  void review(const RawRows& prepared, Index count, bool with_texts);

  const Predictor& predictor_;
  bool with_targets_;
  Encoding read_;
  std::vector<const Encoder*> encoders_;
  std::vector<Surprises> surprises_;
  std::vector<std::string> warnings_;
  Index rows_ = 0;
  Index dropped_ = 0;
};

/// Reads a file through the dataset that claims it, and gives `take` its rows: whole, or if
/// `in_pieces` as the dataset can.
void read_new_rows(const Predictor& predictor, const InputFile& file, bool with_targets,
                   bool in_pieces, const std::function<void(RawRows)>& take);

/// The rows that `NAME=VALUE` words give, for the model's inputs or a table's columns.
RawRows read_feed(const Predictor& predictor, const std::vector<std::string>& feed,
                  bool with_targets);

}  // namespace netkiln
