#pragma once

#include "predict/answer_writer.hpp"

namespace netkiln {

/// Forecasts beside their history. It saves the file itself, as plots are saved.
std::unique_ptr<AnswerWriter> forecast_chart(const Network& network, const AnswerTable& table,
                                             const std::filesystem::path& file);

}  // namespace netkiln
