#include "python/bridge/call.hpp"

#include <map>
#include <utility>

#include "library/host_call.hpp"
#include "support/console.hpp"

namespace netkiln::python {
namespace {

Json reply_to(Call& call, const char* request) {
  static const std::map<std::string, Json (*)(Call&)> operations{
      {"init", init},   {"check", check}, {"run", run},           {"resume", resume},
      {"sweep", sweep}, {"load", load},   {"generate", generate}, {"explain", explain}};
  const auto failure = [](const char* kind, const char* message) {
    return Json{{"failure", kind}, {"message", printable(message)}};
  };
  try {
    call.request = Json::parse(request);
    call.caller.threads = call.request.at("threads");
    call.caller.gives_data = !call.request.value("files_from_memory", Json::array()).empty();
    const HostCall host(call.caller);
    return {{"result", operations.at(call.text("operation"))(call)}};
  } catch (const InputError& error) {
    return failure("input", error.what());
  } catch (const std::bad_alloc&) {
    return failure("memory", "out of memory");
  } catch (const std::exception& error) {
    return failure("other", error.what());
  } catch (...) {
    return failure("other", "a plugin threw something that is no std::exception");
  }
}

const char* keep_as_text(const Json& json, std::string& text) {
  text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  return text.c_str();
}

}  // namespace

void News::add_message(Notice notice, const std::string& text) {
  const std::lock_guard lock(mutex_);
  messages_.push_back({{"is_warning", notice == Notice::warning}, {"text", text}});
}

void News::set_steps(Index steps) {
  const std::lock_guard lock(mutex_);
  steps_ = steps;
}

void News::set_loss(const std::string& split, double loss) {
  const std::lock_guard lock(mutex_);
  losses_[split] = loss;
}

Json News::take() {
  const std::lock_guard lock(mutex_);
  return {{"messages", std::exchange(messages_, Json::array())},
          {"step", step_.load()},
          {"steps", steps_},
          {"losses", losses_}};
}

}  // namespace netkiln::python

using netkiln::python::Call;

// What _native.py calls. A null result means that memory ran out.
extern "C" {

/// Another thread may set `stop`.
Call* netkiln_python_new(const volatile int* stop) try {
  auto call = std::make_unique<Call>();
  call->caller.stop = stop;
  call->caller.listen = [news = &call->news](netkiln::Notice notice, const std::string& text) {
    news->add_message(notice, text);
  };
  return call.release();
} catch (const std::bad_alloc&) {
  return nullptr;
}

const char* netkiln_python_perform(Call* call, const char* request,
                                   const netkiln_model* model) try {
  call->model = model;
  return netkiln::python::keep_as_text(netkiln::python::reply_to(*call, request), call->reply_text);
} catch (const std::bad_alloc&) {
  return nullptr;
}

/// One other thread may call this meanwhile.
const char* netkiln_python_news(Call* call) try {
  return netkiln::python::keep_as_text(call->news.take(), call->news_text);
} catch (const std::bad_alloc&) {
  return nullptr;
}

void netkiln_python_free(Call* call) { delete call; }
}
