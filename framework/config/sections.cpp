#include <netkiln/dataset.hpp>

#include "config/experiment.hpp"

namespace netkiln {

void SplitSection::describe(Spec<SplitSection>& spec) {
  using S = SplitSection;
  spec.option("validation", &S::validation, "Rows held out to validate: a fraction or a count.")
      .at_least(0);
  spec.option("test", &S::test, "Rows held out to test, taken first: a fraction or a count.")
      .at_least(0);
  spec.option("method", &S::method,
              "How rows are chosen. By default `stratified` for classes and `random` otherwise.")
      .one_of({"stratified", "random", "first", "last"});
  spec.option("seed", &S::seed, "Chooses the rows, apart from the run's seed.").at_least(0);
  spec.option("group", &S::group,
              "A column whose equal values stay in one split. By default the `id` column.");
  spec.option("folds", &S::folds, "Cross-validation: the number of parts.").at_least(2);
  spec.option("fold", &S::fold, "The part that validates, from 0. By default the first.")
      .at_least(0);
}

void ModelSection::describe(Spec<ModelSection>& spec) {
  using S = ModelSection;
  spec.option("inputs", &S::inputs,
              "Each input's name and shape. By default the dataset's one input, named `input`.")
      .at_least(1);
  spec.option("layers", &S::layers, "The layers in order. The last one is the output.").required();
  spec.option("weights", &S::weights, "A safetensors file to start from.");
}

void EarlyStoppingSection::describe(Spec<EarlyStoppingSection>& spec) {
  using S = EarlyStoppingSection;
  spec.option("metric", &S::metric, "`loss` or one of `metrics`, on the validation split.");
  spec.option("patience", &S::patience, "Checks without improvement before training stops.")
      .at_least(1);
  spec.option("every", &S::every, "How often to check.");
}

void TrainingSection::describe(Spec<TrainingSection>& spec) {
  using S = TrainingSection;
  constexpr double longest = 1e12;
  spec.option("epochs", &S::epochs, "Passes over the training rows; 10 unless `steps` is given.")
      .at_least(1)
      .at_most(longest);
  spec.option("steps", &S::steps, "Updates to make, in place of `epochs`.")
      .at_least(1)
      .at_most(longest);
  spec.option("batch_size", &S::batch_size, "Rows in each update.").at_least(1).or_word("all");
  spec.option("shuffle", &S::shuffle, "Puts the rows in a new order for each epoch.");
  spec.option("drop_last", &S::drop_last, "Leaves out an epoch's last batch if it is short.");
  spec.option("clip_norm", &S::clip_norm, "Scales the gradients down to this joint L2 norm.")
      .above(0);
  spec.option("early_stopping", &S::early_stopping,
              "Stops when validation no longer improves, and keeps the best weights. `{}` turns "
              "it on with its defaults.");
  spec.option("augment", &S::augment, "Random changes to the training rows.");
  spec.option("precision", &S::precision,
              "`bf16` rounds the factors of large products while training, which is faster on CPUs "
              "that have the instructions. Weights, sums and evaluation stay f32.")
      .one_of({"f32", "bf16"});
}

void LoggingSection::describe(Spec<LoggingSection>& spec) {
  using S = LoggingSection;
  spec.option("every", &S::every, "How often to log the training loss and metrics.");
  spec.option("evaluate_every", &S::evaluate_every, "How often to measure whole splits.");
  spec.option("evaluate_on", &S::evaluate_on, "The splits to measure during training.")
      .one_of({"train", "validation", "test"});
  spec.option("checkpoint_every", &S::checkpoint_every, "How often to save what `resume` needs.")
      .or_clock_time();
  spec.option("loggers", &S::loggers, "Outputs beside metrics.jsonl.");
}

void SweepSection::describe(Spec<SweepSection>& spec) {
  using S = SweepSection;
  spec.option("method", &S::method, "Every combination, or random draws.")
      .one_of({"grid", "random"});
  spec.option("parameters", &S::parameters, "For each override key, its values or a range.");
  spec.option("trials", &S::trials, "Settings to draw in a random sweep.").at_least(1);
  spec.option("seeds", &S::seeds, "Runs of each setting, each with another seed.").at_least(1);
  spec.option("metric", &S::metric, "What ranks the settings. Never a test metric.");
}

void Experiment::describe(Spec<Experiment>& spec) {
  using S = Experiment;
  spec.summary("The top level of an experiment file.");
  spec.option("name", &S::name, "Names the folder of results. By default the file's stem.");
  spec.option("seed", &S::seed, "Decides the first weights, the order of rows and all noise.")
      .at_least(0);
  spec.option("plugins", &S::plugins, "C++ sources or shared libraries that add components.");
  spec.option("dataset", &S::dataset, "The data. Without it, the model only computes.");
  spec.option("split", &S::split, "Which rows are held out of training.");
  spec.option("model", &S::model, "The network.");
  spec.option("loss", &S::loss, "What training minimizes. It decides how targets are read.");
  spec.option("optimizer", &S::optimizer, "How gradients change the weights.");
  spec.option("schedule", &S::schedule, "How the learning rate changes.");
  spec.option("metrics", &S::metrics, "What to measure beside the loss.");
  spec.option("training", &S::training, "How long to train, and on what batches.");
  spec.option("logging", &S::logging, "What to record, and how often.");
  spec.option("sweep", &S::sweep, "Settings for `netkiln sweep` to try. `run` ignores it.");
}

}  // namespace netkiln
