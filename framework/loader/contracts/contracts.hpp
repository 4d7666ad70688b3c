#pragma once

#include <netkiln/dataset.hpp>
#include <netkiln/logger.hpp>
#include <netkiln/metric.hpp>
#include <netkiln/optimizer.hpp>
#include <netkiln/schedule.hpp>
#include <netkiln/tokenizer.hpp>
#include <netkiln/transform.hpp>

#include "probe/probe.hpp"

// What `plugin check` asks of the kinds that have no gradient. Where a promise is about resuming,
// a new instance takes over in the middle, as it does in a resumed run.
namespace netkiln {

ProbeReport try_contract(const Choice<Dataset>& dataset);
ProbeReport try_contract(const Choice<Initializer>& initializer);
ProbeReport try_contract(const Choice<Logger>& logger);
ProbeReport try_contract(const Choice<Metric>& metric);
ProbeReport try_contract(const Choice<Optimizer>& optimizer);
ProbeReport try_contract(const Choice<Schedule>& schedule);
ProbeReport try_contract(const Choice<Tokenizer>& tokenizer);
/// On the first of each list of shapes, or else on usual ones.
ProbeReport try_contract(const Choice<Transform>& transform, const ProbeOptions& options);

std::vector<float> contract_values(Index count, Index seed);

/// Adds `finding` with the first position and both values, unless the bits are all the same.
void expect_same_bits(ProbeReport& report, std::span<const float> first,
                      std::span<const float> second, const std::string& finding);
void expect_finite(ProbeReport& report, std::span<const float> values, const std::string& finding);

}  // namespace netkiln
