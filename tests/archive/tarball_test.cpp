#include "archive/tarball.hpp"

#include "archive/run.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

struct Unpacking {
  Scratch scratch;

  /// Python's tarfile writes the archive; `entries` are calls of `add`.
  void make(const std::string& entries) const {
    scratch.write("make.py", R"(import io, os, tarfile
tar = tarfile.open("a.tar.gz", "w:gz")
def add(name, kind=tarfile.REGTYPE, link="", size=0):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname, entry.size = kind, link, size
    tar.addfile(entry) if size == 0 else tar.fileobj.write(entry.tobuf())
)" + entries + "\ntar.close()\n");
    succeed(scratch, "python3 make.py && rm -rf inside && mkdir inside");
  }

  void unpack() const { unpack_tarball(scratch / "a.tar.gz", scratch / "inside"); }
};

}  // namespace

TEST_CASE_METHOD(Unpacking, "an archive writes nothing outside its folder") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"(add("../escaped"))", "outside the run"},
      {R"(add("run/a/../../../escaped"))", "outside the run"},
      {R"(add(os.path.abspath("escaped")))", "outside the run"},
      {R"(add("up", tarfile.SYMTYPE, ".."); add("up/escaped"))", "is a link"},
      {R"(add("hard", tarfile.LNKTYPE, "../make.py"))", "is a link"},
      {R"(add("pipe", tarfile.FIFOTYPE))", "special file"},
      {R"(add("a"); add("./a"))", "twice"},
      {R"(add("a"); add("a/b"))", "below a file"},
      {R"(add("a/" * 100 + "b"))", "too long"},
      {R"(add("huge", size=2**30 + 1))", "past the limit"}};
  for (const auto& [entries, message] : cases) {
    INFO(entries);
    make(entries);
    CHECK_THROWS_WITH(unpack(), has_text("a.tar.gz'") && has_text(message));
    CHECK(succeed(scratch, "ls -A; find inside -type l -o -type f -size +0").out ==
          "a.tar.gz\ninside\nmake.py\n");
  }
}

TEST_CASE_METHOD(Unpacking, "long and foreign names survive packing and unpacking") {
  const std::string name = "größe/" + std::string(150, 'n') + ".png";
  make("add('" + name + "')");
  unpack();
  CHECK(scratch.read("inside/" + name).empty());

  write_tarball(scratch / "b.tar.gz", {{name, scratch / "make.py"}});
  succeed(scratch, "tar -xzf b.tar.gz");
  CHECK(scratch.read(name) == scratch.read("make.py"));
}

TEST_CASE_METHOD(Unpacking,
                 "an archive that is cut or altered anywhere is an error that names it") {
  write_table_experiment(scratch);
  succeed(scratch, "netkiln run table.yaml --out run && netkiln pack run --out whole.tar.gz");
  const std::string whole = scratch.read("whole.tar.gz");
  CHECK(Run(scratch / "whole.tar.gz").records().size() == 8);
  // The last 8 bytes are the CRC and the length, and the first 10 hold nothing of the content.
  for (std::size_t back = 1; back + 10 < whole.size(); back += back < 8 ? 1 : 97) {
    INFO(back);
    scratch.write("a.tar.gz", whole.substr(0, whole.size() - back));
    CHECK_THROWS_WITH(Run(scratch / "a.tar.gz"), has_text("a.tar.gz'"));
    scratch.write("a.tar.gz", whole);
    flip_bit(scratch, "a.tar.gz", back);
    // A few flips only spell the same content another way.
    if (scratch.shell("gzip --test a.tar.gz").status == 0) {
      CHECK(Run(scratch / "a.tar.gz").records().size() == 8);
    } else {
      CHECK_THROWS_WITH(Run(scratch / "a.tar.gz"), has_text("a.tar.gz'"));
    }
  }
  CHECK_THROWS_WITH(Run(scratch / "table.csv"), has_text("not a .tar.gz"));
  CHECK_THROWS_WITH(Run(scratch.write("empty", "")), has_text("empty'"));
  make(R"(add("notes.txt"))");
  CHECK_THROWS_WITH(Run(scratch / "a.tar.gz"), has_text("holds no run"));
}

}  // namespace netkiln::test
