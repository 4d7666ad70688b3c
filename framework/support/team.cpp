#include "support/team.hpp"

#include <algorithm>

namespace netkiln {

void Team::Parcel::add(std::span<std::byte> bytes) {
  // Copying so much takes as long as a message of its own.
  constexpr std::size_t least_long = 1 << 16;
  (bytes.size() < least_long ? short_parts : long_parts).push_back(bytes);
}

Index Team::Parcel::list(int peer, std::vector<Link::Message>& messages) {
  packed.clear();
  for (const std::span<std::byte> part : short_parts) {
    packed.insert(packed.end(), part.begin(), part.end());
  }
  if (!packed.empty()) {
    messages.push_back({peer, packed});
  }
  Index bytes = std::ssize(packed);
  for (const std::span<std::byte> part : long_parts) {
    messages.push_back({peer, part});
    bytes += std::ssize(part);
  }
  return bytes;
}

void Team::send_bytes(int from, int to, std::span<std::byte> bytes) {
  if (from != rank_ && (to == rank_ || to == everyone)) {
    received_[from].add(bytes);
  }
  for (int peer = 0; from == rank_ && peer < size_; ++peer) {
    if (peer != rank_ && (to == peer || to == everyone)) {
      sent_[peer].add(bytes);
    }
  }
}

void Team::exchange() {
  std::vector<Link::Message> sent;
  std::vector<Link::Message> received;
  for (int turn = 1; turn < size_; ++turn) {
    // Each starts with another peer, so that they do not all send to one at first.
    const int peer = (rank_ + turn) % size_;
    bytes_sent_ += sent_[peer].list(peer, sent);
    bytes_received_ += received_[peer].list(peer, received);
  }
  link_->exchange(sent, received);
  for (int peer = 0; peer < size_; ++peer) {
    const std::byte* next = received_[peer].packed.data();
    for (const std::span<std::byte> part : received_[peer].short_parts) {
      std::copy_n(next, part.size(), part.begin());
      next += part.size();
    }
    for (Parcel* parcel : {&sent_[peer], &received_[peer]}) {
      parcel->long_parts.clear();
      parcel->short_parts.clear();
    }
  }
}

std::vector<std::string> Team::gather(const std::string& own) {
  std::vector<std::size_t> sizes(size_, own.size());
  for (int process = 0; process < size_; ++process) {
    send_one(process, everyone, sizes[process]);
  }
  exchange();
  std::vector<std::string> texts(size_, own);
  for (int process = 0; process < size_; ++process) {
    texts[process].resize(sizes[process]);
    send(process, everyone, std::span(texts[process]));
  }
  exchange();
  return texts;
}

}  // namespace netkiln
