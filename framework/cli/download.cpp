#include <iostream>
#include <netkiln/error.hpp>
#include <netkiln/host.hpp>

#include "cli/command.hpp"
#include "support/console.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "weights/model_files.hpp"

namespace netkiln {
namespace {

struct DownloadCommand : Command {
  std::string name;
  std::string revision;

  void declare(Arguments& arguments) override {
    arguments.positional("NAME", name,
                         "A model on the Hugging Face hub, such as timm/resnet18.a1_in1k.");
    arguments.option("--revision", "REVISION", revision, "A branch, a tag or a commit (main).");
  }

  int run() override {
    const ModelFiles model = ModelFiles::open(name, revision);
    if (model.commit().empty()) {
      throw InputError("'" + name + "' is a folder, so there is nothing to download",
                       "give the name of a model on the hub");
    }
    const std::vector<std::string> files = model.all_files();
    double bytes = 0;
    for (const std::string& file : files) {
      // This also finds a cached file that has been damaged since.
      model.sha256(file);
      bytes += static_cast<double>(std::filesystem::file_size(model.require(file)));
    }
    const std::string licence = model.licence();
    note("the cache has " + counted(std::ssize(files), "file") + " (" + format_bytes(bytes) +
         ") of " + name + " at commit " + model.commit() +
         (licence.empty() ? "" : ", under the licence " + licence));
    std::cout << printable(model.folder().string()) << '\n';
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(download, DownloadCommand)

}  // namespace netkiln
