#include "weights/image_form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "support/json.hpp"
#include "support/messages.hpp"
#include "weights/model_files.hpp"
#include "weights/tokenizer/steps.hpp"

namespace netkiln {
namespace {

constexpr Index longest_resized_side = 8192;
constexpr int pillow_bilinear = 2;
constexpr int pillow_bicubic = 3;

/// One number stands for all three.
std::vector<float> channel_values(const nlohmann::json& values) {
  return values.is_number() ? std::vector(3, values.get<float>())
                            : values.get<std::vector<float>>();
}

void require_sound(const ImageForm& form) {
  const Index resized_width = form.resized_width > 0 ? form.resized_width : form.resized_height;
  if (form.height > form.resized_height || form.width > resized_width) {
    throw UnknownStep("preprocessing", "a crop that is larger than the resized image");
  }
  if (std::min(form.height, form.width) < 1 ||
      std::max(form.resized_height, resized_width) > longest_resized_side) {
    throw std::invalid_argument("its sizes are not from 1 to 8192");
  }
  if (form.means.size() != 3 || form.deviations.size() != 3 ||
      !(std::ranges::min(form.deviations) > 0)) {
    throw std::invalid_argument("it lacks a mean and a deviation for each of three channels");
  }
}

Index size_before_crop(Index side, double share) {
  return static_cast<Index>(std::clamp(static_cast<double>(side) / share, 0.0, 1e9));
}

ImageForm form_of_timm(const nlohmann::json& config) {
  const auto filter = value_or<std::string>(config, "interpolation", "bicubic");
  if (filter != "bicubic" && filter != "bilinear") {
    throw UnknownStep("interpolation", filter);
  }
  const auto size = value_or<std::vector<Index>>(config, "input_size", {3, 224, 224});
  const auto mode = value_or<std::string>(config, "crop_mode", "center");
  if (size.size() != 3 || size[0] != 3 || (mode == "center" && size[1] != size[2])) {
    throw UnknownStep("input_size", nlohmann::json(size).dump());
  }
  if (mode != "center" && mode != "squash") {
    throw UnknownStep("crop_mode", mode);
  }
  const double share = value_or(config, "crop_pct", 0.875);
  return {size_before_crop(size[1], share),
          mode == "squash" ? size_before_crop(size[2], share) : 0,
          size[1],
          size[2],
          filter == "bicubic",
          true,
          value_or<std::vector<float>>(config, "mean", {0.485F, 0.456F, 0.406F}),
          value_or<std::vector<float>>(config, "std", {0.229F, 0.224F, 0.225F})};
}

/// Such as "ViT", from the name of its class or else from the model's type.
std::string processor_of(const nlohmann::json& file, const nlohmann::json& config) {
  auto name = value_or(file, "image_processor_type",
                       value_or<std::string>(file, "feature_extractor_type", ""));
  if (name.empty()) {
    name = value_or<std::string>(config, "model_type", "");
    return name == "vit" ? "ViT"
                         : (name == "resnet" ? "ConvNext" : (name == "dinov2" ? "Bit" : name));
  }
  return name.substr(0, std::min(name.find("ImageProcessor"), name.find("FeatureExtractor")));
}

/// What transformers' class takes where its file is silent.
nlohmann::json processor_defaults(const std::string& processor) {
  nlohmann::json all{{"do_resize", true},
                     {"do_center_crop", false},
                     {"do_rescale", true},
                     {"do_normalize", true},
                     {"size", 224},
                     {"crop_size", 224},
                     {"image_mean", 0.5},
                     {"image_std", 0.5},
                     {"crop_pct", 0.875},
                     {"rescale_factor", 1.0 / 255},
                     {"resample", pillow_bicubic}};
  if (processor == "ViT") {
    all["resample"] = pillow_bilinear;
  } else if (processor == "DeiT") {
    all.update({{"size", 256}, {"do_center_crop", true}});
  } else if (processor == "ConvNext") {
    all["size"] = 384;
  } else if (processor == "Bit" || processor == "CLIP") {
    all.update({{"do_center_crop", true},
                {"image_mean", {0.48145466, 0.4578275, 0.40821073}},
                {"image_std", {0.26862954, 0.26130258, 0.27577711}}});
  } else {
    throw UnknownStep("image processor", processor);
  }
  return all;
}

/// A width of 0 if it gives the shorter side, as a single number does unless it `is_square`.
std::pair<Index, Index> read_size(const nlohmann::json& size, bool is_square) {
  if (size.is_number()) {
    return {size.get<Index>(), is_square ? size.get<Index>() : 0};
  }
  if (size.is_array() && size.size() == 2) {
    return {size[0].get<Index>(), size[1].get<Index>()};
  }
  if (size.size() == 2 && size.contains("height")) {
    return {size["height"].get<Index>(), size.at("width").get<Index>()};
  }
  if (size.size() != 1 || !size.contains("shortest_edge")) {
    throw UnknownStep("size", size.dump());
  }
  return {size["shortest_edge"].get<Index>(), 0};
}

nlohmann::json processor_settings(const nlohmann::json& file, const std::string& processor) {
  const std::set<std::string> without_effect{
      "image_processor_type", "feature_extractor_type", "processor_class",      "do_convert_rgb",
      "data_format",          "default_to_square",      "_valid_processor_keys"};
  nlohmann::json settings = processor_defaults(processor);
  for (const auto& [key, value] : file.items()) {
    if (settings.contains(key) && !value.is_null()) {
      settings[key] = value;
    } else if (!value.is_null() && value != false && !without_effect.contains(key)) {
      throw UnknownStep("key", key);
    }
  }
  if (settings["resample"] != pillow_bilinear && settings["resample"] != pillow_bicubic) {
    throw UnknownStep("resample", settings["resample"].dump());
  }
  return settings;
}

ImageForm form_of_transformers(const nlohmann::json& file, const nlohmann::json& config) {
  const std::string processor = processor_of(file, config);
  const nlohmann::json settings = processor_settings(file, processor);
  const auto [height, width] =
      read_size(settings["size"], processor == "ViT" || processor == "DeiT");
  ImageForm form{height, width, height, width, settings["resample"] == pillow_bicubic};
  if (processor == "ConvNext" && width == 0) {
    constexpr Index least_uncropped = 384;
    form.width = height;
    form.resized_width = height < least_uncropped ? 0 : height;
    if (height < least_uncropped) {
      form.resized_height = size_before_crop(height, settings["crop_pct"].get<double>());
    }
  }
  if (settings["do_center_crop"].get<bool>()) {
    std::tie(form.height, form.width) = read_size(settings["crop_size"], true);
  }
  if (!settings["do_resize"].get<bool>() || form.width == 0) {
    throw UnknownStep("preprocessing", "images that keep their size or their proportions");
  }
  if (settings["do_normalize"].get<bool>()) {
    form.means = channel_values(settings["image_mean"]);
    form.deviations = channel_values(settings["image_std"]);
  }
  const double full =
      255 * (settings["do_rescale"].get<bool>() ? settings["rescale_factor"].get<double>() : 1);
  for (std::vector<float>* values : {&form.means, &form.deviations}) {
    for (float& value : *values) {
      value = static_cast<float>(value / full);
    }
  }
  return form;
}

}  // namespace

ImageForm ImageForm::at_size(Index new_height, Index new_width) const {
  ImageForm form = *this;
  form.height = new_height;
  form.width = new_width;
  const Index side = resized_width > 0 ? new_height : std::max(new_height, new_width);
  form.resized_height = resized_height * side / height;
  form.resized_width = resized_width * new_width / width;
  return form;
}

Reading ImageForm::reading() const {
  const auto numbers = [](std::initializer_list<Index> counts) {
    return std::vector<float>(counts.begin(), counts.end());
  };
  return {{"resize", numbers({resized_height, resized_width})},
          {"crop", numbers({height, width})},
          {"resample", numbers({is_bicubic ? pillow_bicubic : pillow_bilinear})},
          {"rounds_to_even", numbers({rounds_to_even ? 1 : 0})},
          {"mean", means},
          {"std", deviations}};
}

std::optional<ImageForm> ImageForm::in(const Reading& reading) {
  if (!reading.contains("crop")) {
    return std::nullopt;
  }
  const auto count = [&reading](const char* key, std::size_t position) {
    return static_cast<Index>(std::clamp(reading.at(key).at(position), 0.0F, 1e9F));
  };
  ImageForm form{count("resize", 0),
                 count("resize", 1),
                 count("crop", 0),
                 count("crop", 1),
                 count("resample", 0) == pillow_bicubic,
                 count("rounds_to_even", 0) != 0,
                 reading.at("mean"),
                 reading.at("std")};
  require_sound(form);
  return form;
}

std::optional<ImageForm> ImageForm::of(const ModelFiles& files) {
  const nlohmann::json config = files.json("config.json");
  const bool is_timm = config.contains("pretrained_cfg");
  const char* name = is_timm ? "config.json" : "preprocessor_config.json";
  const nlohmann::json file = files.json(name);
  if (file.is_null()) {
    return std::nullopt;
  }
  try {
    ImageForm form =
        is_timm ? form_of_timm(config["pretrained_cfg"]) : form_of_transformers(file, config);
    require_sound(form);
    return form;
  } catch (const UnknownStep& error) {
    throw file_error(files.folder() / name, 0, error.what(),
                     "choose another model, or give this one arrays that are normalized already");
  } catch (const std::exception& error) {
    throw file_error(files.folder() / name, 0, "the preprocessing is damaged: " + json_cause(error),
                     "save or download the model again");
  }
}

}  // namespace netkiln
