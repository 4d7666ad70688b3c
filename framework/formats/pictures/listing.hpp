#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace netkiln {

/// Pictures by their sorted paths within a folder.
struct PictureList {
  std::filesystem::path folder;
  std::vector<std::string> files = {};

  /// The folders directly in this one that have pictures below them.
  std::vector<std::string> folders() const;
  PictureList below(const std::string& name) const;
  /// Enters each folder that only wraps other folders, as unpacked archives have them, unless it is
  /// one of `classes`.
  PictureList unwrapped(const std::vector<std::string>& classes = {}) const;
};

/// A file with such a name that is no picture is damaged, and must not just be skipped.
bool is_named_as_picture(const std::filesystem::path& file);

/// The visible files below a folder that are pictures by their ending or else by their content.
/// `notes` tell of the others. Throws InputError if there is no picture.
PictureList list_pictures(const std::filesystem::path& folder, std::vector<std::string>& notes);

}  // namespace netkiln
