#include "init/init.hpp"

#include <filesystem>
#include <iostream>
#include <netkiln/formats.hpp>
#include <netkiln/host.hpp>
#include <utility>

#include "cli/command.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "support/threads.hpp"
#include "train/duration.hpp"
#include "train/training.hpp"

namespace netkiln {
namespace {

void tell_duration(const Experiment& experiment, PreparedData data) {
  Setup setup = set_up(experiment, std::move(data));
  try {
    const double seconds = estimate_seconds(setup);
    note("training will take " + (seconds < 1 ? "a second" : "about " + format_seconds(seconds)) +
         " on " + counted(thread_count(), "thread") +
         (experiment.training.early_stopping ? ", or less if it stops early" : ""));
  } catch (const Divergence& divergence) {
    warn(std::string("in a trial, ") + divergence.what());
  }
}

bool is_dataset_setting(const std::string& word) {
  return word.starts_with("dataset.") && word.find('=') != std::string::npos;
}

struct InitCommand : Command {
  InitRequest request;

  void declare(Arguments& arguments) override {
    arguments.positional(
        "DATA", request.data,
        "A table, a text, an .npz, .ts or CoNLL file, or a folder of images for each class.",
        false);
    arguments.positionals(
        "SETTINGS", request.settings,
        "Options of the dataset that are not to be inferred, each dataset.OPTION=VALUE.");
    arguments.options(
        "--target", "COLUMN", request.targets,
        "A table's column to predict: a name, a number from 1, or last. Each one gets a head.");
    arguments.option("--test", "FILE", request.test, "A separate test set.");
    arguments.option("--task", "KIND", request.task,
                     "classes, numbers, language, tags, seq2seq or forecast (as the data looks).");
    arguments.option("--prompt", "COLUMN", request.prompt,
                     "With --task seq2seq, the column that the target answers.");
    arguments.count("--horizon", request.horizon, longest_context, "The steps to forecast (1).");
    arguments.flag("--quick", request.quick,
                   "For a table, one small network, which trains sooner and is less accurate.");
    arguments.flag_or_option("--pretrained", "NAME", request.pretrained,
                             "Start from this model of the Hugging Face hub or in a folder, or "
                             "from a small one that suits the texts or images. It is downloaded.");
    arguments.option("--tune", "HOW", request.tune,
                     "Which of its weights learn: none, lora or all (by the data's size).");
    arguments.option("--out", "FILE", request.out,
                     "A new file for the experiment (standard output).");
    arguments.options("--plugin", "FILE", request.plugins, "A plugin whose dataset may read DATA.");
    arguments.threads();
  }

  /// The word after a bare --pretrained is not its name if it is a setting, or the only path.
  void reclaim_word_after_pretrained() {
    if (is_dataset_setting(request.data)) {
      request.settings.insert(request.settings.begin(), std::exchange(request.data, ""));
    }
    const std::string word = request.pretrained.value_or("");
    if (is_dataset_setting(word)) {
      request.settings.push_back(word);
      request.pretrained = "";
    } else if (std::error_code unreadable;
               request.data.empty() && std::filesystem::exists(word, unreadable)) {
      request.data = word;
      request.pretrained = "";
    }
  }

  int run() override {
    reclaim_word_after_pretrained();
    if (request.data.empty()) {
      throw InputError("DATA is required", "name the file or folder, as in 'netkiln init t.csv'");
    }
    request.try_out = tell_duration;
    std::cout << init_experiment(request);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(init, InitCommand)

}  // namespace netkiln
