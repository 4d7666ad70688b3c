#include <fmt/format.h>

#include <algorithm>

#include "report/page/html.hpp"
#include "report/page/sections.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "sweep/settings.hpp"
#include "sweep/variants.hpp"

namespace netkiln {
namespace {

/// An activation that a layer was given joins that layer's row.
std::vector<LayerSummary> with_activations_joined(const std::vector<LayerSummary>& layers) {
  std::vector<LayerSummary> joined;
  for (const LayerSummary& layer : layers) {
    if (!joined.empty() && layer.name == joined.back().name + '.' + layer.type &&
        layer.output == joined.back().output) {
      joined.back().type += ", " + layer.type;
      joined.back().parameters += layer.parameters;
      joined.back().flops += layer.flops;
    } else {
      joined.push_back(layer);
    }
  }
  return joined;
}

std::string differences_table(const Study& study, const std::vector<Value>& settings,
                              const std::vector<std::string>& keys) {
  std::string rows;
  for (std::size_t row = 0; row < settings.size(); ++row) {
    Entries<std::string> values;
    const Value* variant = study.groups[row].parameters.find(variant_key);
    for (const std::string& key : keys) {
      values.emplace_back(key, value_text(settings[row].find(key)));
    }
    rows +=
        wrapped("tr",
                element("th", std::to_string(row + 1)) +
                    wrapped("td",
                            (variant != nullptr ? element("b", variant->text, "chip") + ' ' : "") +
                                chips(values))) +
        '\n';
  }
  return html_table(table_row("th", {study.ranked() ? "rank" : "setting", "differences"}, "ll"),
                    rows, "differences");
}

}  // namespace

std::string model_section(const PageSubject& subject) {
  constexpr std::size_t most_open_rows = 40;
  if (subject.figures.layers.empty()) {
    return {};
  }
  const std::vector<LayerSummary> layers = with_activations_joined(subject.figures.layers);
  std::string rows;
  Index flops = 0;
  for (const LayerSummary& layer : layers) {
    rows += wrapped("tr", key_element("td", layer.name) +
                              table_row("td",
                                        {layer.type, layer.output,
                                         layer.parameters > 0 ? with_commas(layer.parameters) : ""},
                                        "lrr")) +
            '\n';
    flops += layer.flops;
  }
  const std::string table = html_table(
      table_row("th", {"layer", "type", "output", "parameters"}, "llrr"), rows, "layers");
  const std::string size =
      fmt::format("{} has {}, and takes {} FLOPs for a row",
                  subject.is_one_run() ? "it" : "the model of " + subject.shown_run(),
                  counted(subject.member->run->info().parameters, "parameter"), with_commas(flops));
  return section("model", "Model",
                 element("p", sentence(size)) +
                     (layers.size() > most_open_rows
                          ? disclosure(fmt::format("Its {} layers", layers.size()), table)
                          : table));
}

std::string configuration_section(const PageSubject& subject) {
  const Study& study = subject.study;
  std::vector<Value> settings;
  try {
    std::ranges::transform(study.groups, std::back_inserter(settings),
                           [](const Group& group) { return settings_of(group); });
  } catch (const InputError& error) {
    return section("configuration", "Configuration",
                   element("p", sentence(error.diagnostics().front().message), "warning"));
  }
  const std::vector<std::string> keys = differing_keys(settings);
  Entries<std::string> shared;
  for (const Value& value : settings.front().items) {
    if (std::ranges::count(keys, value.key) == 0) {
      shared.emplace_back(value.key, value_text(&value));
    }
  }
  return section(
      "configuration", "Configuration",
      (keys.empty() ? ""
                    : disclosure("Every difference between the settings, defaults included",
                                 differences_table(study, settings, keys))) +
          disclosure(
              subject.is_one_run() ? "Every option, defaults included" : "What all runs share",
              facts_table(shared)));
}

std::string provenance_section(const PageSubject& subject) {
  Entries<std::string> facts;
  std::map<std::pair<std::string, std::string>, Index> holders;
  Entries<std::string> folders;
  for (const auto& [title, member] : subject.titled_runs()) {
    if (!member->run) {
      continue;
    }
    std::string& own = folders.emplace_back(title, member->path.string()).second;
    for (const auto& fact : describe_provenance(member->run->info().provenance)) {
      if (!subject.is_one_run() && (fact.first == "started" || fact.first == "resumed")) {
        own += fmt::format("\n{} {}", fact.first, fact.second);
      } else if (holders[fact]++ == 0) {
        facts.push_back(fact);
      }
    }
  }
  for (auto& fact : facts) {
    if (const Index count = holders.at(fact); count < std::ssize(folders)) {
      fact.second += fmt::format(" ({} of {} runs)", count, folders.size());
    }
  }
  if (folders.size() == 1) {
    facts.emplace(facts.begin(), "run", folders[0].second);
  }
  return section(
      "provenance", "Provenance",
      folders.empty()
          ? ""
          : facts_table(facts) +
                (folders.size() > 1 ? disclosure("Each run", facts_table(folders)) : ""));
}

}  // namespace netkiln
