#pragma once

#include <atomic>
#include <mutex>
#include <nlohmann/json.hpp>

#include "library/model.hpp"
#include "support/caller.hpp"

namespace netkiln::python {

using Json = nlohmann::ordered_json;

/// What has happened since Python last looked. Python asks, so that no thread of ours needs its
/// GIL.
class News {
 public:
  void add_message(Notice notice, const std::string& text);
  void set_step(Index step) { step_.store(step, std::memory_order_relaxed); }
  void set_steps(Index steps);
  void set_loss(const std::string& split, double loss);
  Json take();

 private:
  std::mutex mutex_;
  Json messages_ = Json::array();
  Json losses_ = Json::object();
  Index steps_ = 0;
  std::atomic<Index> step_ = 0;
};

/// One request from Python. It holds the reply, until Python frees it.
struct Call {
  Caller caller;
  News news;
  Json request;
  /// For a request that uses an open model.
  const netkiln_model* model = nullptr;
  std::string reply_text;
  std::string news_text;

  std::string text(const char* key) const { return request.at(key).get<std::string>(); }
  std::vector<std::string> words(const char* key) const {
    return request.at(key).get<std::vector<std::string>>();
  }
  LoadOptions loading() const {
    return {request.at("trust_plugins").get<bool>(), request.value("plugins", Json::array())};
  }
};

/// The request's experiment with its overrides and its data from memory, unchecked.
Value requested_tree(const Call& call);
std::vector<std::filesystem::path> files_from_memory(const Call& call);

// Each gives the reply to the request of its name.

Json init(Call& call);
Json check(Call& call);
Json run(Call& call);
Json resume(Call& call);
Json sweep(Call& call);

Json load(Call& call);
Json generate(Call& call);
Json explain(Call& call);

}  // namespace netkiln::python
