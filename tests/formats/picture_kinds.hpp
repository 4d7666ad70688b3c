#pragma once

#include <netkiln/formats.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

namespace netkiln::test {

inline void run_pillow(const Scratch& scratch, const std::string& arguments) {
  const Outcome outcome =
      scratch.shell("/usr/bin/python3 \"$SOURCE/tests/formats/pillow_pictures.py\" " + arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
}

/// The folder that pillow_pictures.py fills.
inline const std::filesystem::path& picture_kinds() {
  static const Scratch scratch;
  if (!std::filesystem::exists(scratch / "pillow")) {
    run_pillow(scratch, "");
  }
  return scratch.path();
}

inline std::string picture_kind(const std::string& name) {
  return read_file(picture_kinds() / name);
}

/// As `predict` reads them for a model with this input, or as `evaluate` does.
inline Examples new_pictures(const std::string& path, const Shape& shape, bool labelled = false) {
  const NewRows wanted{{.columns = {{.name = "", .kind = Column::Kind::array, .shape = shape},
                                    {.name = "", .role = Column::Role::target}}},
                       labelled};
  return read_image_folders(path, "", "", {}, {.new_rows = &wanted}).train;
}

}  // namespace netkiln::test
