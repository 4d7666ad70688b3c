#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "export/onnx_columns.hpp"
#include "train/network.hpp"

namespace netkiln {

/// An ONNX file's bytes, which give what `predict` gives. Throws InputError, which names each layer
/// that cannot be exported.
std::string onnx_model(const Network& network, const std::optional<RawColumns>& raw = {});

/// Refuses to replace any file but an earlier export.
void export_onnx(const Network& network, const std::filesystem::path& out,
                 const std::optional<RawColumns>& raw = {});

}  // namespace netkiln
