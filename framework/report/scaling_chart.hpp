#pragma once

#include "report/curves.hpp"

namespace netkiln {

/// Each setting's final figure against `against`: a key that the study varies, `parameters` or
/// `flops`. Settings that differ in other keys too make curves of their own. Throws InputError.
Chart chart_against(const Study& study, const std::string& against, const CurveRequest& request);

}  // namespace netkiln
