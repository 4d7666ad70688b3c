#include <algorithm>

#include "archive/layout.hpp"
#include "predict/explain.hpp"
#include "python/bridge/call.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/interrupts.hpp"
#include "sweep/sweep_json.hpp"
#include "train/generation.hpp"

namespace netkiln::python {

Json load(Call& call) {
  const Run stored(call.text("run"));
  Json info = Json::parse(read_file(stored.folder() / run_file::info));
  info["status"] = status_name(stored.info().status);
  Json history = Json::array();
  for (const Record& record : stored.records()) {
    Json& line = history.emplace_back(
        Json{{"step", record.step}, {"epoch", record.epoch}, {"split", record.split}});
    for (const auto& [name, value] : record.values) {
      line[name] = value;
    }
  }
  return {{"path", stored.packed() ? call.text("run") : stored.folder().string()},
          {"info", std::move(info)},
          {"history", std::move(history)},
          {"experiment", Json::parse(tree_json(stored.config()))}};
}

Json generate(Call& call) {
  const Json& asked = call.request;
  const Sampling sampling{asked.at("tokens"), asked.at("temperature"), asked.at("top_k"),
                          asked.at("seed")};
  TextGenerator generator(call.model->model.predictor().network, call.text("prompt"));
  std::ranges::for_each(generator.warnings(), warn);
  std::string text;
  generator.generate(sampling, 0, [&text](std::string_view more) {
    stop_if_caller_asks();
    text += more;
  });
  return text;
}

Json explain(Call& call) {
  ExplainRequest request;
  request.run = call.text("run");
  request.split = call.text("split");
  request.metric = call.text("metric");
  request.repeats = call.request.at("repeats");
  request.rows = call.request.at("rows");
  request.data_folder = call.text("data_folder");
  request.loading = call.loading();
  return Json::parse(importance_json(netkiln::explain(request))).at("importance");
}

}  // namespace netkiln::python
