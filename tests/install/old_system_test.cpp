#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace netkiln::test {

TEST_CASE("dev installs nothing on a system that is too old, and says what is lacking") {
  const Scratch scratch;
  if (scratch.shell("command -v dpkg").status != 0) {
    skip("this system has no dpkg");
  }
  // Stand-ins for a system that has no package yet, and offers version 9:99 of all but two.
  scratch.write("bin/dpkg-query", "");
  scratch.write("bin/sudo", "exec \"$@\"");
  scratch.write("bin/apt-get", "echo $1 >>calls");
  scratch.write("bin/cmake", "echo cmake >>calls; exit 1");
  scratch.write("bin/apt-cache", R"sh(shift; for name; do
    case $name in cmake) version=$CMAKE ;; libonnx-dev) version=$ONNX ;; *) version=9:99 ;; esac
    printf '%s:\n  Installed: (none)\n  Candidate: %s\n' "$name" "$version"
  done)sh");
  const auto build = [&scratch](const std::string& versions) {
    return scratch.shell("chmod +x bin/* && rm -f calls && PATH=$PWD/bin:$PATH " + versions +
                         " \"$SOURCE/dev\" build");
  };

  const Outcome old = build("CMAKE=3.18.4-2 ONNX='(none)'");
  CHECK(old.status == 1);
  CHECK_THAT(old.err, has_text("cmake is 3.18.4-2, but must be 3.25 or later") &&
                          has_text("libonnx-dev is not offered") && has_text("Debian 12"));
  CHECK(scratch.read("calls") == "update\n");

  build("CMAKE=3.25.1-1 ONNX=1.12.0-2");
  CHECK(scratch.read("calls") == "update\ninstall\ncmake\n");
}

}  // namespace netkiln::test
