#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <netkiln/formats.hpp>
#include <thread>

#include "fixtures.hpp"
#include "support/catch.hpp"
#include "support/descriptor.hpp"
#include "support/hash.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// Serves the two IDX files below /good/, other bytes below /wrong/, and nothing elsewhere.
class LoopbackServer {
 public:
  LoopbackServer() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    REQUIRE(bind(listener_.number(), generic, size) == 0);
    REQUIRE(listen(listener_.number(), 4) == 0);
    getsockname(listener_.number(), generic, &size);
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this] { serve(); });
  }
  ~LoopbackServer() {
    shutdown(listener_.number(), SHUT_RDWR);
    thread_.join();
  }

  std::string address(const std::string& folder) const {
    return fmt::format("http://127.0.0.1:{}/{}", port_, folder);
  }

 private:
  void serve() const {
    while (const Descriptor client{accept(listener_.number(), nullptr, nullptr)}) {
      std::string request(4096, '\0');
      recv(client.number(), request.data(), request.size(), 0);
      const bool good = request.starts_with("GET /good/");
      std::string body = request.find("-images-") != std::string::npos ? idx_images : idx_labels;
      body.back() = good ? body.back() : '!';
      const std::string reply =
          fmt::format("HTTP/1.0 {}\r\nContent-Length: {}\r\n\r\n{}",
                      good || request.starts_with("GET /wrong/") ? 200 : 404, body.size(), body);
      send(client.number(), reply.data(), reply.size(), MSG_NOSIGNAL);
    }
  }

  Descriptor listener_{socket(AF_INET, SOCK_STREAM, 0)};
  int port_ = 0;
  std::thread thread_;
};

/// A published dataset of two images, with every place that it looks in under one folder.
struct ToyImages : PublishedImages {
  Scratch scratch;
  std::map<std::string, std::string> saved;

  ToyImages() {
    name = "toy";
    hashes = {sha256(idx_images), sha256(idx_labels), sha256(idx_images), sha256(idx_labels)};
    system_folder = scratch / "system";
    set("NETKILN_DATA", scratch / "data");
    set("XDG_CACHE_HOME", scratch / "cache");
    set("NETKILN_OFFLINE", "1");
    set("no_proxy", "*");
  }
  ~ToyImages() override {
    for (const auto& [variable, value] : saved) {
      value.empty() ? unsetenv(variable.c_str()) : setenv(variable.c_str(), value.c_str(), 1);
    }
  }

  void set(const std::string& variable, const std::string& value) {
    const char* old = std::getenv(variable.c_str());
    saved.emplace(variable, old != nullptr ? old : "");
    setenv(variable.c_str(), value.c_str(), 1);
  }

  void put_in(const std::string& folder) const {
    for (const char* part : {"train", "t10k"}) {
      scratch.write(fmt::format("{}/{}-images-idx3-ubyte", folder, part), idx_images);
      scratch.write(fmt::format("{}/{}-labels-idx1-ubyte", folder, part), idx_labels);
    }
  }
};

}  // namespace

TEST_CASE("published files are looked for in order") {
  const ToyImages toy;
  CHECK_THROWS_WITH(toy.load({}), has_text("NETKILN_OFFLINE forbids"));
  for (const std::string folder : {"cache/netkiln/datasets/toy", "system", "data/toy", "given"}) {
    toy.put_in(folder);
    const Data data = toy.load({.folders = {toy.scratch / "given"}});
    CHECK(std::filesystem::path(data.files.at(3)).parent_path() == toy.scratch / folder);
    CHECK(data.train.shape == Shape{2, 2, 1});
    CHECK(data.train.bytes.front() == 'a');
    CHECK(data.test.targets == std::vector<double>{7, 3});
  }
}

TEST_CASE("a cut-short or wrong published file is named, with its expected hash") {
  const ToyImages toy;
  toy.put_in("system");
  toy.scratch.write(
      "system/t10k-images-idx3-ubyte",
      GENERATE(idx_images.substr(0, 20), idx_images + "x", idx_labels, std::string("<html>")));
  CHECK_THROWS_WITH(toy.load({}), has_text("t10k-images-idx3-ubyte") && has_text(toy.hashes[2]));
}

TEST_CASE("a download tries each mirror, and keeps only the right bytes") {
  ToyImages toy;
  const LoopbackServer server;
  toy.set("NETKILN_OFFLINE", "");
  toy.mirrors = {server.address("absent"), server.address("wrong/")};
  CHECK_THROWS_WITH(toy.load({}), has_text("404") && has_text("other data"));
  CHECK(std::filesystem::is_empty(toy.scratch / "cache/netkiln/datasets/toy"));

  toy.mirrors.push_back(server.address("good"));
  CHECK(toy.load({}).train.rows() == 2);
  toy.scratch.write("cache/netkiln/datasets/toy/t10k-labels-idx1-ubyte.gz", "damaged");
  CHECK(toy.load({}).test.rows() == 2);
  toy.set("NETKILN_OFFLINE", "1");
  CHECK(toy.load({}).test.rows() == 2);
}

TEST_CASE("a mirror with credentials is refused, as a run would record them") {
  ToyImages toy;
  toy.mirrors = {GENERATE("http://me:secret@127.0.0.1/", "http://127.0.0.1/?token=secret")};
  CHECK_THROWS_WITH(toy.validate(), has_text("password") && !has_text("secret"));
}
