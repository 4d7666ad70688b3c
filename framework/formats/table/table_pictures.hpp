#pragma once

#include <filesystem>

#include "formats/pictures/listing.hpp"
#include "formats/table/plan.hpp"

namespace netkiln {

/// Puts pictures in the place of their names, in the rows that a plan has read from one table.
class TablePictures {
 public:
  /// `data` gets the notes, the files to record and the options that were found.
  TablePictures(const TablePlan& plan, const TableOptions& options, const DataRequest& request,
                RawData& data)
      : plan_(plan), options_(options), request_(request), data_(data) {}

  /// Throws InputError for a picture that cannot be read.
  RawRows load(RawRows rows) const;
  /// The same for a trained model, so few rows at a time that their pictures take little memory.
  void hand_over(RawRows rows, const std::function<void(RawRows)>& take) const;

 private:
  std::vector<std::filesystem::path> roots_for(const std::string& table) const;
  PictureList find(const Column& names, const std::string& table) const;
  Column decode(const PictureList& list, const std::string& name, const Column* like) const;
  void record(const PictureList& list, const std::string& table) const;

  const TablePlan& plan_;
  const TableOptions& options_;
  const DataRequest& request_;
  RawData& data_;
};

}  // namespace netkiln
