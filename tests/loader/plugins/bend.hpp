#pragma once

constexpr float default_bend = 0.5F;
