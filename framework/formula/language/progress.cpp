#include "formula/language/progress.hpp"

#include <algorithm>

namespace netkiln::formula {
namespace {

class ScheduledVars {
 public:
  explicit ScheduledVars(const Value* vars) : vars_(vars) {}

  bool reads_progress(const Value& value) {
    bool reads = false;
    if (is_expression(value)) {
      for (const std::string& name : expression_in(value).names()) {
        reads = is_scheduled_name(name) || reads;
      }
    }
    return reads;
  }

  bool is_scheduled_name(const std::string& name) {
    const Value* var = vars_ != nullptr ? vars_->find(name) : nullptr;
    if (var == nullptr) {
      return name == progress_name;
    }
    if (known_.try_emplace(name, false).second && reads_progress(*var)) {
      known_[name] = true;
      found_.push_back(var);
    }
    return known_[name];
  }

  /// Each after those that it reads.
  const std::vector<const Value*>& found() const { return found_; }

 private:
  const Value* vars_;
  std::map<std::string, bool> known_;
  std::vector<const Value*> found_;
};

bool may_read_progress(const Value& value) {
  return value.expression.find(progress_name) != std::string::npos ||
         value.text.find(progress_name) != std::string::npos;
}

}  // namespace

bool is_scheduled(const Value& value, const Value* vars) {
  const bool may_be = may_read_progress(value) ||
                      (vars != nullptr && std::ranges::any_of(vars->items, may_read_progress));
  return may_be && ScheduledVars(vars).reads_progress(value);
}

Scope scope_with_vars(Graph& graph, const Value* vars) {
  Scope scope{.graph = graph, .vars = vars};
  if (vars == nullptr || std::ranges::none_of(vars->items, may_read_progress)) {
    return scope;
  }
  ScheduledVars scheduled(vars);
  for (const Value& var : vars->items) {
    scheduled.is_scheduled_name(var.key);
  }
  for (const Value* var : scheduled.found()) {
    scope.names[var->key] = expression_in(*var).run(scope);
  }
  return scope;
}

}  // namespace netkiln::formula
