#pragma once

#include <netkiln/layer.hpp>
#include <netkiln/logger.hpp>
#include <netkiln/loss.hpp>
#include <netkiln/metric.hpp>
#include <netkiln/optimizer.hpp>
#include <netkiln/schedule.hpp>
#include <netkiln/transform.hpp>
#include <optional>
#include <string>
#include <vector>

namespace netkiln {

struct Dataset;

struct SplitSection {
  /// Below 1 a fraction, and otherwise a count of rows.
  std::optional<double> validation;
  std::optional<double> test;
  /// Empty means `stratified` for classes and `random` otherwise.
  std::string method;
  Index seed = 0;
  std::string group;
  std::vector<std::string> by;
  std::string copies = "together";
  std::string seen_rows = "training";
  std::optional<Index> folds;
  std::optional<Index> fold;
  std::optional<bool> train_on_validation;
  std::string cut = "same_time";

  static void describe(Spec<SplitSection>& spec);
};

struct PreprocessSection {
  std::string far_values = "contain";
  std::string picture_targets = "like_inputs";
  bool standardize_targets = false;
  std::string new_values = "learned";
  std::string unknown_tokens = "skipped";

  static void describe(Spec<PreprocessSection>& spec);
};

/// Each class's score becomes `scale` times itself, plus the class's shift.
struct Calibration {
  float scale = 1;
  std::vector<float> shifts;

  static void describe(Spec<Calibration>& spec);
};

/// The keys of a head that say how its scores become probabilities and a class.
struct DecisionKeys {
  std::optional<bool> calibrate;
  std::optional<Calibration> calibration;
  /// A probability, or the name of a metric.
  std::string threshold;
};

struct HeadSection : DecisionKeys {
  std::string output;
  std::vector<std::string> target;
  Choice<Loss> loss;
  double weight = 1;
  std::vector<Choice<Metric>> metrics;
  std::string positive;
  std::string label_separator;
  std::optional<Index> classes;

  static void describe(Spec<HeadSection>& spec);
};

struct ModelSection {
  Entries<Shape> inputs;
  /// Checking has given each one a name.
  std::vector<Choice<Layer>> layers;
  Path weights;
  std::vector<std::string> new_layers;
  std::vector<std::string> train_only;

  static void describe(Spec<ModelSection>& spec);
};

struct ParameterSection {
  Value shape;
  Value init;

  static void describe(Spec<ParameterSection>& spec);
};

/// What may hold `$(…)` stays as it is written until a layer of this type is built.
struct ModuleSection {
  std::string summary;
  Entries<Value> options;
  std::vector<std::string> inputs{"x"};
  Entries<ParameterSection> parameters;
  std::vector<Value> layers;
  Entries<Value> state;
  Value forward;

  static void describe(Spec<ModuleSection>& spec);
};

struct BatchSection {
  Entries<std::vector<Choice<Transform>>> augment;
  std::vector<Choice<Layer>> layers;
  /// It returns the fields by their names.
  Value forward;
  Entries<double> defaults;

  static void describe(Spec<BatchSection>& spec);
};

struct SamplingSection {
  Index steps = 1;
  Value forward;

  static void describe(Spec<SamplingSection>& spec);
};

struct EarlyStoppingSection {
  /// `loss` or a metric's name, with or without `validation.` before it.
  std::string metric = "loss";
  Index patience = 10;
  Duration every;
  std::optional<Duration> warmup;

  static void describe(Spec<EarlyStoppingSection>& spec);
};

struct TrainingSection {
  std::optional<Index> epochs;
  std::optional<Index> steps;
  OrWord<Index> batch_size{32};
  OrWord<Index> micro_batch{0, "auto"};
  bool shuffle = true;
  bool drop_last = false;
  std::optional<double> clip_norm;
  std::optional<Index> average_weights;
  std::optional<double> average_decay;
  std::optional<bool> evaluate_by_batch;
  std::optional<EarlyStoppingSection> early_stopping;
  bool refit = false;
  bool weighted_metrics = true;
  std::vector<Choice<Transform>> augment;
  std::string precision = "f32";
  std::string arithmetic = "native";
  std::optional<Duration> schedule_length;
  std::optional<std::vector<std::optional<double>>> schedule_figures;

  static void describe(Spec<TrainingSection>& spec);
};

struct LoggingSection {
  Duration every;
  Duration evaluate_every;
  std::vector<std::string> evaluate_on{"validation"};
  Duration checkpoint_every{60, Duration::Unit::seconds};
  std::vector<Choice<Logger>> loggers;
  bool layers = false;
  bool sample_train = true;
  std::string diagnosis = "auto";

  static void describe(Spec<LoggingSection>& spec);
};

struct SweepSection {
  std::string method = "grid";
  Entries<Value> parameters;
  std::optional<Index> trials;
  std::optional<Index> seeds;
  std::string metric = "validation.loss";
  Entries<Value> variants;
  bool halving = false;
  bool refit = false;

  static void describe(Spec<SweepSection>& spec);
};

/// A checked experiment. One that only computes has no dataset, loss or optimizer.
struct Experiment : DecisionKeys {
  std::string name;
  Index seed = 0;
  std::vector<Path> plugins;
  std::optional<Entries<Value>> vars;
  std::optional<Entries<ModuleSection>> modules;
  Choice<Dataset> dataset;
  SplitSection split;
  PreprocessSection preprocess;
  std::optional<BatchSection> batch;
  ModelSection model;
  std::optional<SamplingSection> sampling;
  /// Once it is checked, `loss` and the keys that go with it are also here, as one head with no
  /// name.
  Entries<HeadSection> heads;
  Choice<Loss> loss;
  Choice<Optimizer> optimizer;
  Choice<Schedule> schedule{"constant"};
  std::vector<Choice<Metric>> metrics;
  std::string positive;
  std::string label_separator;
  TrainingSection training;
  LoggingSection logging;
  std::optional<SweepSection> sweep;

  /// All of the above as a tree, with every default filled in and every path absolute.
  Value tree;
  /// Keeps alive what the choices refer to.
  std::shared_ptr<const Registry> registry;
  /// Not a key: whoever opens a model to predict with it may ask for another.
  Precision inference_precision = Precision::f32;

  static void describe(Spec<Experiment>& spec);
  /// Where a key such as "training.batch_size" was written, or else the nearest thing above it.
  Place place(std::string_view key_path) const;
  /// The same for a key of a head.
  Place head_place(const std::string& head, const std::string& key) const;
};

/// The keys that a component takes beside its own options in an experiment.
Description placement_of(Kind kind);

/// The name of a metric's figure.
std::string figure_name(const Value& metric);
/// `head.figure`, or the figure alone if the head has no name.
std::string headed_name(const std::string& head, const std::string& figure);

}  // namespace netkiln
