#include "server/control.hpp"

#include <sys/socket.h>

#include <cstring>

namespace yoke::remote {
namespace {

struct envelope {
  struct {
    int stream = 0;
    secret key{};
  } body;
  iovec part{&body, sizeof body};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> rights{};
  msghdr message{nullptr, 0, &part, 1, rights.data(), rights.size(), 0};
};

}  // namespace

void send_handover(const descriptor& control, const handover& sent) {
  envelope letter;
  letter.body = {sent.stream, sent.connection.key};
  if (const int socket = sent.connection.socket.get(); socket >= 0) {
    cmsghdr* rights = CMSG_FIRSTHDR(&letter.message);
    rights->cmsg_len = CMSG_LEN(sizeof socket);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &socket, sizeof socket);
  } else {
    letter.message.msg_controllen = 0;
  }
  sendmsg(control.get(), &letter.message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::optional<handover> receive_handover(int control) {
  envelope letter;
  if (recvmsg(control, &letter.message, MSG_CMSG_CLOEXEC) != sizeof letter.body) return std::nullopt;
  int socket = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&letter.message))
    std::memcpy(&socket, CMSG_DATA(rights), sizeof socket);
  return handover{letter.body.stream, {descriptor(socket), letter.body.key}};
}

}  // namespace yoke::remote
