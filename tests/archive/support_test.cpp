#include <fmt/format.h>

#include <cmath>
#include <netkiln/error.hpp>

#include "support/catch.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/runs.hpp"
#include "support/safetensors.hpp"
#include "support/shell_word.hpp"

namespace netkiln::test {
namespace {

std::string tensor_file(const std::string& header, const std::string& buffer) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + buffer;
}

std::string one_tensor(const std::string& type, const std::string& shape,
                       const std::string& offsets, const std::string& buffer) {
  return tensor_file(
      fmt::format(R"({{"t":{{"dtype":"{}","shape":{},"data_offsets":{}}}}})", type, shape, offsets),
      buffer);
}

}  // namespace

TEST_CASE("SHA-256 gives the standard's example, and a folder's covers names and bytes") {
  CHECK(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  const Scratch scratch;
  scratch.write("a/x/1", "one");
  scratch.write("b/x/1", "one");
  scratch.write("b/.hidden/2", "two");
  scratch.write("c/y/1", "one");
  scratch.write("d/x/1", "One");
  CHECK(sha256_of_path(scratch / "a/x/1") == sha256("one"));
  CHECK(sha256_of_path(scratch / "a") == sha256_of_path(scratch / "b/"));
  CHECK(sha256_of_path(scratch / "a") != sha256_of_path(scratch / "c"));
  CHECK(sha256_of_path(scratch / "a") != sha256_of_path(scratch / "d"));
}

TEST_CASE("links that lead round in a circle are not followed for ever") {
  const Scratch scratch;
  scratch.write("a/x/1", "one");
  succeed(
      scratch,
      "ln -s .. a/x/up && ln -s .. a/x/again && mkdir b && ln -s ../a/x/1 b/1 && ln -s ../b a/y");
  CHECK(visible_files(scratch / "a") == std::vector<std::filesystem::path>{"x/1", "y/1"});
}

TEST_CASE("only regular files are read, and writing keeps a link") {
  const Scratch scratch;
  succeed(scratch, "mkfifo pipe && echo old >file && ln -s file link");
  CHECK_THROWS_WITH(read_file(scratch / "pipe"), has_text("not a regular file"));
  CHECK_THROWS_WITH(read_file(scratch.path()), has_text("a folder"));
  CHECK_THROWS_AS(read_file(scratch / "none"), InputError);
  write_file(scratch / "link", "new");
  CHECK(read_file(scratch / "file") == "new");
  CHECK_THROWS_WITH(write_file(scratch / "none/file", ""), has_text("none/file': No such file"));
}

TEST_CASE("a lock keeps others out until it ends") {
  const Scratch scratch;
  auto lock = FileLock::try_for(scratch / "lock");
  CHECK(FileLock::is_held(scratch / "lock"));
  CHECK_FALSE(FileLock::try_for(scratch / "lock").has_value());
  lock.reset();
  CHECK_FALSE(FileLock::is_held(scratch / "lock"));
}

TEST_CASE("a child gets its words as they are, and more input than a pipe holds") {
  const std::string word = "$(echo no) 'a' \"b\" *";
  CHECK(run_process({"printf", "%s", word}).out == word);
  CHECK(run_process({"sh", "-c", "printf %s " + shell_word(word)}).out == word);
  const std::string input(3'000'000, 'x');
  const ProcessResult echoed = run_process({"sh", "-c", "cat; echo done >&2; exit 4"}, input);
  CHECK((echoed.out == input && echoed.err == "done\n" && echoed.status == 4));
  CHECK(run_process({"true"}, input).status == 0);
  CHECK(run_process({"sh", "-c", "kill -9 $$"}).status == 137);
  CHECK(run_process({"netkiln-no-such-program"}).status == not_found_status);
}

TEST_CASE("safetensors are written as the format lays them out") {
  std::vector<float> values{1, -2};
  const std::vector<NamedTensor> tensors{{"t", {1, 2}, values}};
  CHECK(encode_safetensors(tensors) ==
        tensor_file(R"({"t":{"data_offsets":[0,8],"dtype":"F32","shape":[1,2]}})",
                    std::string("\0\0\x80\x3f\0\0\0\xc0", 8)));
  const TensorFile file =
      decode_safetensors(encode_safetensors(tensors, {{"k", "v"}}, {{"d", {0.1}}, {"e", {}}}), "f");
  CHECK(file.tensors.at("t").values == values);
  CHECK(file.tensors.at("d").exact == std::vector{0.1});
  CHECK(file.tensors.at("e").exact.empty());
  CHECK(file.metadata.at("k") == "v");
}

TEST_CASE("other element types become floats") {
  const auto read = [](const std::string& type, const std::string& bytes) {
    return decode_safetensors(one_tensor(type, "[]", fmt::format("[0,{}]", bytes.size()), bytes),
                              "f")
        .tensors.at("t")
        .values.at(0);
  };
  CHECK(read("F16", {'\x00', '\xc1'}) == -2.5F);
  CHECK(read("F16", {'\x01', '\x00'}) == 0x1p-24F);
  CHECK(read("F16", {'\xff', '\x7b'}) == 65504);
  CHECK(std::isinf(read("F16", {'\x00', '\x7c'})));
  CHECK(read("BF16", {'\xc0', '\x3f'}) == 1.5F);
  CHECK(read("I64", std::string(8, '\xff')) == -1);
  CHECK(read("U8", "\xff") == 255);
}

TEST_CASE("a malformed safetensors file is an error that names it") {
  const std::string eight(8, '\0');
  const std::string entry = R"({"dtype":"F32","shape":[2],"data_offsets":[0,8]})";
  std::vector<std::string> bad{one_tensor("F32", "[3]", "[0,8]", eight),
                               one_tensor("F32", "[-2]", "[0,8]", eight),
                               one_tensor("F32", "[2.0]", "[0,8]", eight),
                               one_tensor("F32", "[4611686018427387906]", "[0,8]", eight),
                               one_tensor("F32", "[1]", "[4,8]", eight),
                               one_tensor("F32", "[1]", "[0,4]", eight),
                               one_tensor("F32", "[2]", "[8,0]", eight),
                               one_tensor("C64", "[1]", "[0,8]", eight),
                               tensor_file(R"({"a":)" + entry + R"(,"b":)" + entry + "}", eight),
                               tensor_file(R"({"__metadata__":{"a":1}})", ""),
                               tensor_file(R"({"a":1})", ""),
                               tensor_file(R"({"a":)" + std::string(100'000, '['), ""),
                               std::string(8, '\xff') + "{}"};
  const std::string good = one_tensor("F32", "[2]", "[0,8]", eight);
  CHECK_NOTHROW(decode_safetensors(good, "weights"));
  for (std::size_t size = 0; size < good.size(); ++size) {
    bad.push_back(good.substr(0, size));
  }
  for (const std::string& bytes : bad) {
    CHECK_THROWS_WITH(decode_safetensors(bytes, "weights"),
                      has_text("error: cannot read 'weights'"));
  }
}

}  // namespace netkiln::test
