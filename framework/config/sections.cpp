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
  spec.option("by", &S::by,
              "A column of dates or numbers, or several such as year and month, that orders the "
              "rows for `first` and for `last`, which is then the default.");
  spec.option("copies", &S::copies,
              "Whether a random or stratified split keeps duplicates of a row in one split. With "
              "`same_target` it does if they are exact and most of them agree in their target.")
      .one_of({"together", "same_target", "apart"});
  spec.option("seen_rows", &S::seen_rows,
              "Where the rows may go that `model.weights` were trained on. With `same_file` they "
              "stay in training only if the file is unchanged.")
      .one_of({"training", "same_file", "anywhere"});
  spec.option("cut", &S::cut,
              "Where several series are cut: all at the same times, or each before its own end. "
              "With `own_end`, `validation` and `test` count the steps of each series.")
      .one_of({"same_time", "own_end"});
  spec.option("folds", &S::folds, "The number of folds for cross-validation.").at_least(2);
  spec.option("fold", &S::fold,
              "The fold that is the validation split, from 0. By default the first.")
      .at_least(0);
  spec.option(
      "train_on_validation", &S::train_on_validation,
      "Adds the validation rows to the training rows once all are chosen, as a refit does.");
}

void PreprocessSection::describe(Spec<PreprocessSection>& spec) {
  using S = PreprocessSection;
  spec.option("far_values", &S::far_values,
              "`contain` gives bins to a table's column that a few outliers would flatten, and "
              "clips values that lie far outside the training range.")
      .one_of({"contain", "keep"});
  spec.option("picture_targets", &S::picture_targets,
              "`like_inputs` applies the dataset's `scale` and `channels_first` to targets that "
              "are images in the inputs' units, and moves such targets with an augmented input.")
      .one_of({"like_inputs", "plain"});
  spec.option("standardize_targets", &S::standardize_targets,
              "Standardizes numeric targets for training where the inputs are arrays or images, as "
              "a table's always are.");
  spec.option("new_values", &S::new_values,
              "What happens to the categories and tokens that the run of `model.weights` lacked.")
      .one_of({"learned", "unknown"});
  spec.option("unknown_tokens", &S::unknown_tokens,
              "Whether a language model is trained and measured on the token `<unk>`.")
      .one_of({"skipped", "predicted"});
}

constexpr const char* positive_help =
    "Which of two classes precision, recall and F1 are about. By default the one that means true "
    "or yes, or else the rarer.";
constexpr const char* label_separator_help =
    "For multi-label classification, the separator between the labels in a cell.";

void Calibration::describe(Spec<Calibration>& spec) {
  spec.option("scale", &Calibration::scale,
              "Multiplies every class's score, or the quantiles' distances from the prediction.")
      .above(0);
  spec.option("shifts", &Calibration::shifts,
              "Then added to the scores, in the order of the classes.");
}

template <class S>
static void describe_decisions(Spec<S>& spec) {
  spec.option("calibrate", &S::calibrate,
              "After training, fits the classes' probabilities, or the width of the intervals "
              "between quantiles, to the validation rows.");
  spec.option("calibration", &S::calibration,
              "A calibration to use in place of fitting one. A refit has that of its best run.");
  spec.option("threshold", &S::threshold,
              "The probability from which the positive one of two classes is predicted; or one of "
              "`metrics`, for the threshold that makes it best on the validation rows.");
}

void HeadSection::describe(Spec<HeadSection>& spec) {
  using S = HeadSection;
  spec.option("output", &S::output, "The layer whose output it reads. By default the last.");
  spec.option("target", &S::target,
              "A target of the dataset, several numeric ones, an input, or a field of the batch "
              "stage. By default the one with the head's name, or the only one.");
  spec.option("classes", &S::classes,
              "How many classes a field has. By default those of the tokens or the target that it "
              "is computed from.")
      .at_least(2)
      .at_most(1e6);
  spec.option("loss", &S::loss, "What it minimizes. A loss that needs no target is a penalty.")
      .required();
  spec.option("weight", &S::weight,
              "Multiplies its loss in the sum of all heads'. A `$(…)` of `progress` changes it "
              "during the run.")
      .at_least(0);
  spec.option("metrics", &S::metrics, "What to measure beside its loss.");
  spec.option("positive", &S::positive, positive_help);
  spec.option("label_separator", &S::label_separator, label_separator_help);
  describe_decisions(spec);
}

void ModelSection::describe(Spec<ModelSection>& spec) {
  using S = ModelSection;
  spec.option("inputs", &S::inputs, "Each input's name and shape. By default the dataset's.")
      .at_least(1);
  spec.option("layers", &S::layers,
              "The layers in order. The last one is the output, unless `heads` name others.")
      .required();
  spec.option("weights", &S::weights, "A safetensors file to start from.");
  spec.option(
      "new_layers", &S::new_layers,
      "Names of the layers and blocks that start fresh if `weights` lacks them, though they "
      "lie before layers that it has. `*` is any text.");
  spec.option("train_only", &S::train_only,
              "Names of the layers and blocks that learn, in which `*` is any text. All others are "
              "frozen.");
}

void ParameterSection::describe(Spec<ParameterSection>& spec) {
  spec.option("shape", &ParameterSection::shape, "A list of its sizes.").required();
  spec.option("init", &ParameterSection::init,
              "An initializer, or a number for all its values. By default `fan_in_uniform`.");
}

void ModuleSection::describe(Spec<ModuleSection>& spec) {
  using S = ModuleSection;
  spec.option("summary", &S::summary, "What `list` and `describe` say of it.");
  spec.option("options", &S::options,
              "Each option's default, which may be a `$(…)` of its inputs and the options before "
              "it. One without a default is required.");
  spec.option("inputs", &S::inputs, "The names of its inputs.");
  spec.option("parameters", &S::parameters, "The tensors that it learns.");
  spec.option("layers", &S::layers,
              "Its own layers. They run in order, unless it has a `forward`.");
  spec.option("state", &S::state,
              "Each recurrent state's shape. `forward` then sees one step of a sequence.");
  spec.option("forward", &S::forward, "A formula: the body of a PyTorch `forward`.");
}

void BatchSection::describe(Spec<BatchSection>& spec) {
  using S = BatchSection;
  spec.option("augment", &S::augment,
              "Lists of transforms, each with a name by which `forward` calls it. Each call draws "
              "anew.");
  spec.option("layers", &S::layers,
              "Layers that `forward` calls by their names, such as a teacher. They never learn.");
  spec.option(
          "forward", &S::forward,
          "A formula of the inputs and `target`, which ends as in `return input, noise`. An "
          "input or the target takes the place of the data's, and any other name is a new field.")
      .required();
  spec.option("defaults", &S::defaults, "The number that fills each new field in `predict`.");
}

void SamplingSection::describe(Spec<SamplingSection>& spec) {
  spec.option("steps", &SamplingSection::steps, "How often `forward` runs.")
      .at_least(1)
      .at_most(1e6);
  spec.option("forward", &SamplingSection::forward,
              "A formula that gives the next `x`, which starts as normal noise. It sees `step` and "
              "`steps`, and calls the model's layers by their names.")
      .required();
}

void EarlyStoppingSection::describe(Spec<EarlyStoppingSection>& spec) {
  using S = EarlyStoppingSection;
  spec.option("metric", &S::metric, "`loss` or one of `metrics`, on the validation split.");
  spec.option("patience", &S::patience, "Checks without improvement before training stops.")
      .at_least(1);
  spec.option("every", &S::every, "How often to check.");
  spec.option("warmup", &S::warmup,
              "A grace period at the start. A check within it does not stop training, and is kept "
              "only if the later ones are clearly worse.");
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
  spec.option("micro_batch", &S::micro_batch,
              "The most rows that are computed at once. Their gradients are accumulated, so it "
              "changes the memory and not the update. `auto` goes by the model's shapes.")
      .at_least(1)
      .or_word("auto")
      .or_word("all");
  spec.option("shuffle", &S::shuffle, "Puts the rows in a new order for each epoch.");
  spec.option("drop_last", &S::drop_last, "Leaves out an epoch's last batch if it is short.");
  spec.option("clip_norm", &S::clip_norm, "Clips the gradients to this global L2 norm.").above(0);
  spec.option("average_weights", &S::average_weights,
              "Measures and saves the mean of the weights over all steps, in which a step counts "
              "about as its number to this power. 3 is usual.")
      .at_least(0)
      .at_most(1000);
  spec.option("average_decay", &S::average_decay,
              "In place of `average_weights`, an exponential moving average (EMA), in which each "
              "step counts as this fraction of the next. 0.99 looks back about 100 steps.")
      .above(0)
      .below(1);
  spec.option("early_stopping", &S::early_stopping,
              "Stops when validation no longer improves, and keeps the best weights. `{}` turns "
              "it on with its defaults.");
  spec.option("refit", &S::refit,
              "For a forecast: trains once more, on all rows, the model that `predict` uses. The "
              "reported metrics stay those of the first model.");
  spec.option("weighted_metrics", &S::weighted_metrics,
              "Whether the metrics weigh the rows by `dataset.weight`, as the loss does.");
  spec.option("augment", &S::augment, "Data augmentation, which is applied to the training rows.");
  spec.option("evaluate_by_batch", &S::evaluate_by_batch,
              "Whether splits are measured in batches of `batch_size`. By default they are if a "
              "formula mixes rows, as a contrastive loss does.");
  spec.option("precision", &S::precision,
              "`int16` and `bf16` round the factors of large matmuls while training, which is "
              "faster on most x86 CPUs. Weights and evaluation stay f32.")
      .one_of({"f32", "bf16", "int16"});
  spec.option("arithmetic", &S::arithmetic,
              "`portable` gives the same bytes on every x86-64 and Arm CPU, with any compiler. "
              "`native` takes this CPU's fastest kernels.")
      .one_of({"native", "portable"});
  spec.option("schedule_length", &S::schedule_length,
              "The length that the schedule plans for, if training is to end sooner.");
  spec.option("schedule_figures", &S::schedule_figures,
              "What a schedule such as `plateau` sees at each check, in place of a validation "
              "metric. A refit has those of its best run.");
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
  spec.option("layers", &S::layers,
              "Also log each layer's gradient norm, update size and fraction of dead units.");
  spec.option("sample_train", &S::sample_train,
              "Takes the final train metrics from a sample, where the whole split would take long "
              "beside the training.");
  spec.option("diagnosis", &S::diagnosis,
              "When to look for the cause of a run that diverges or learns nothing. `auto` spends "
              "at most a tenth of the run on it.")
      .one_of({"auto", "always", "never"});
}

void SweepSection::describe(Spec<SweepSection>& spec) {
  using S = SweepSection;
  spec.option("method", &S::method, "Every combination, or random draws.")
      .one_of({"grid", "random"});
  spec.option("parameters", &S::parameters, "For each override key, its values or a range.");
  spec.option("trials", &S::trials, "Settings to draw in a random sweep.").at_least(1);
  spec.option("seeds", &S::seeds, "Runs of each setting, each with another seed.").at_least(1);
  spec.option("metric", &S::metric, "What ranks the settings. Never a test metric.");
  spec.option("variants", &S::variants,
              "For each name, a map of override keys to values. Each is tried with every setting.");
  spec.option("halving", &S::halving,
              "Successive halving, which drops the worse half of the settings in each round.");
  spec.option("refit", &S::refit, "Trains the best run again with the validation rows added.");
}

void Experiment::describe(Spec<Experiment>& spec) {
  using S = Experiment;
  spec.summary("The top level of an experiment file.");
  spec.option("name", &S::name, "Names the folder of results. By default the file's stem.");
  spec.option("seed", &S::seed, "Decides the initial weights, the order of rows and all noise.")
      .at_least(0);
  spec.option("plugins", &S::plugins,
              "YAML files of `modules`, C++ sources or shared libraries that add components.");
  spec.option("vars", &S::vars,
              "Variables, which `$(…)` and formulas can use anywhere in the file.");
  spec.option("modules", &S::modules, "Layer types of your own, made of layers and a formula.");
  spec.option("dataset", &S::dataset, "The data. Without it, the model only computes.");
  spec.option("split", &S::split, "Which rows are held out of training.");
  spec.option("preprocess", &S::preprocess, "Preprocessing options that apply to any dataset.");
  spec.option("batch", &S::batch,
              "A formula that changes each batch before the model sees it, as mixup does.");
  spec.option("model", &S::model, "The network.");
  spec.option("sampling", &S::sampling, "How `generate` draws samples from the model.");
  spec.option("loss", &S::loss, "What training minimizes. It decides how targets are read.");
  spec.option(
      "heads", &S::heads,
      "In place of `loss` and `metrics`: several outputs, each with its name, target and loss.");
  spec.option("optimizer", &S::optimizer, "How gradients change the weights.");
  spec.option("schedule", &S::schedule, "How the learning rate changes.");
  spec.option("metrics", &S::metrics, "What to measure beside the loss.");
  spec.option("positive", &S::positive, positive_help);
  spec.option("label_separator", &S::label_separator, label_separator_help);
  describe_decisions(spec);
  spec.option("training", &S::training, "How long to train, and on what batches.");
  spec.option("logging", &S::logging, "What to record, and how often.");
  spec.option("sweep", &S::sweep, "Settings for `netkiln sweep` to try. `run` ignores it.");
}

}  // namespace netkiln
