// OpenSSL sees only memory: many records go in one system call, and none raises SIGPIPE.
#include "wire/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <string_view>

namespace yoke::remote {
namespace {

constexpr std::string_view identity = "yoke";
// RFC 8446, 5.5, allows AES-GCM 2^24.5 records under one key.
constexpr std::uint64_t records_for_a_key = std::uint64_t{1} << 23;

// Also clears OpenSSL's errors, which belong to the thread.
std::string handshake_cause() {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const char* words = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  switch (reason) {
    case SSL_R_BINDER_DOES_NOT_VERIFY:
    case SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER:
    case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
      return "wrong key";
    case SSL_R_CERTIFICATE_VERIFY_FAILED:
      return "not a Yoke server: it offers a certificate in place of the key";
    default:
      return std::string("it does not speak Yoke's protocol (") + (words ? words : "no key was used") + ')';
  }
}

[[noreturn]] void fail(const char* what) {
  ERR_clear_error();
  throw connection_error(what);
}

}  // namespace

struct tls_callbacks {
  static int read(BIO* bio, char* to, int size) {
    auto& in = static_cast<tls*>(BIO_get_data(bio))->in_;
    BIO_clear_retry_flags(bio);
    if (!in.in_use || in.first == in.last) {
      BIO_set_retry_read(bio);
      return -1;
    }
    const std::size_t count = std::min(static_cast<std::size_t>(size), in.last - in.first);
    std::memcpy(to, in.memory.data() + in.first, count);
    in.first += count;
    return static_cast<int>(count);
  }

  static int write(BIO* bio, const char* from, int size) {
    auto& out = static_cast<tls*>(BIO_get_data(bio))->out_;
    // Reading writes nothing but the alert that ends a connection.
    if (!out.in_use) return size;
    const auto count = static_cast<std::size_t>(size);
    if (count > out.memory.size() - out.last) return -1;
    std::memcpy(out.memory.data() + out.last, from, count);
    out.last += count;
    return size;
  }

  static SSL_SESSION* session_with_key(SSL* ssl) {
    const secret& key = static_cast<tls*>(SSL_get_app_data(ssl))->key_;
    constexpr std::array<unsigned char, 2> aes_128_gcm_sha256{0x13, 0x01};
    SSL_SESSION* session = SSL_SESSION_new();
    if (session != nullptr && SSL_SESSION_set1_master_key(session, key.data(), key.size()) == 1 &&
        SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, aes_128_gcm_sha256.data())) == 1 &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION) == 1) {
      return session;
    }
    SSL_SESSION_free(session);
    return nullptr;
  }

  static int offer_key(SSL* ssl, const EVP_MD*, const unsigned char** name, std::size_t* size,
                       SSL_SESSION** session) {
    *name = reinterpret_cast<const unsigned char*>(identity.data());
    *size = identity.size();
    *session = session_with_key(ssl);
    return *session != nullptr;
  }

  static int find_key(SSL* ssl, const unsigned char* name, std::size_t size, SSL_SESSION** session) {
    const bool known = std::string_view(reinterpret_cast<const char*>(name), size) == identity;
    *session = known ? session_with_key(ssl) : nullptr;
    return *session != nullptr;
  }

  // These two are never freed, and OpenSSL is told not to clean up: links work until the process is gone.
  static SSL_CTX* context() {
    static SSL_CTX* const shared = [] {
      OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
      SSL_CTX* made = SSL_CTX_new(TLS_method());
      if (made == nullptr || SSL_CTX_set_min_proto_version(made, TLS1_3_VERSION) != 1 ||
          SSL_CTX_set_ciphersuites(made, "TLS_AES_128_GCM_SHA256") != 1) {
        fail("OpenSSL has no TLS 1.3");
      }
      SSL_CTX_set_num_tickets(made, 0);
      SSL_CTX_set_max_early_data(made, 0);
      SSL_CTX_set_session_cache_mode(made, SSL_SESS_CACHE_OFF);
      SSL_CTX_set_options(made, SSL_OP_NO_TICKET);
      SSL_CTX_clear_options(made, SSL_OP_ENABLE_MIDDLEBOX_COMPAT | SSL_OP_ALLOW_NO_DHE_KEX);
      SSL_CTX_set_psk_use_session_callback(made, offer_key);
      SSL_CTX_set_psk_find_session_callback(made, find_key);
      return made;
    }();
    return shared;
  }

  static const BIO_METHOD* method() {
    static const BIO_METHOD* const shared = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "yoke");
      if (made == nullptr) fail("out of memory");
      BIO_meth_set_read(made, read);
      BIO_meth_set_write(made, write);
      BIO_meth_set_ctrl(made,
                        [](BIO*, int command, long, void*) -> long { return command == BIO_CTRL_FLUSH; });
      return made;
    }();
    return shared;
  }
};

tls::tls(descriptor socket, role side, const secret& key)
    : socket_(std::move(socket)), key_(key), ssl_(SSL_new(tls_callbacks::context()), SSL_free) {
  BIO* memory = ssl_ ? BIO_new(tls_callbacks::method()) : nullptr;
  if (memory == nullptr) fail("out of memory");
  BIO_set_data(memory, this);
  BIO_set_init(memory, 1);
  SSL_set_bio(ssl_.get(), memory, memory);
  SSL_set_app_data(ssl_.get(), this);
  (side == role::client ? SSL_set_connect_state : SSL_set_accept_state)(ssl_.get());
  // With no trusted certificates, this refuses a server that ignores the key.
  if (side == role::client) SSL_set_verify(ssl_.get(), SSL_VERIFY_PEER, nullptr);
}

tls::~tls() { OPENSSL_cleanse(key_.data(), key_.size()); }

bool tls::fill() {
  if (in_.first != in_.last) return true;
  const ssize_t got = recv(socket(), in_.memory.data(), in_.memory.size(), MSG_DONTWAIT);
  if (got == 0) throw connection_error("the connection was closed");
  if (got < 0) {
    if (errno == EAGAIN || errno == EINTR) return false;
    throw connection_error(error_text(errno));
  }
  in_.first = 0;
  in_.last = static_cast<std::size_t>(got);
  received_.store(bytes_received() + in_.last, std::memory_order_relaxed);
  return true;
}

bool tls::push() {
  while (has_queued()) {
    const ssize_t sent = ::send(socket(), out_.memory.data() + out_.first, out_.last - out_.first,
                                MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      out_.first += static_cast<std::size_t>(sent);
    } else if (errno == EAGAIN) {
      return false;
    } else if (errno != EINTR) {
      throw connection_error(error_text(errno));
    }
  }
  out_.first = out_.last = 0;
  return true;
}

bool tls::try_handshake() {
  if (SSL_is_init_finished(ssl_.get())) return push();
  fill();
  ERR_clear_error();
  in_.in_use = out_.in_use = true;
  const int result = SSL_do_handshake(ssl_.get());
  in_.in_use = out_.in_use = false;
  if (result == 1 && SSL_session_reused(ssl_.get()) == 1) return push();
  if (result != 1 && SSL_get_error(ssl_.get(), result) == SSL_ERROR_WANT_READ) {
    push();
    return false;
  }
  // The alert tells the peer why, if it still listens.
  ::send(socket(), out_.memory.data() + out_.first, out_.last - out_.first, MSG_DONTWAIT | MSG_NOSIGNAL);
  throw handshake_error(handshake_cause());
}

void tls::renew_keys() {
  const std::lock_guard lock(inside_);
  out_.in_use = true;
  const bool renewed =
      SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_NOT_REQUESTED) == 1 && SSL_do_handshake(ssl_.get()) == 1;
  out_.in_use = false;
  if (!renewed) fail("cannot renew the connection's keys");
  records_ = 0;
}

void tls::seal(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  records_ += bytes.size() / SSL3_RT_MAX_PLAIN_LENGTH + 1;
  if (records_ > records_for_a_key) renew_keys();
  const std::lock_guard lock(inside_);
  out_.in_use = true;
  const int written = SSL_write(ssl_.get(), bytes.data(), static_cast<int>(bytes.size()));
  out_.in_use = false;
  if (written != static_cast<int>(bytes.size())) fail("cannot encrypt");
}

std::size_t tls::open(std::span<std::byte> bytes) {
  // Reads the socket at most once, so that no peer can keep the caller here.
  for (bool filled = false; !filled;) {
    if (!decrypted_left_ && in_.first == in_.last) {
      if (!fill()) break;
      filled = true;
    }
    const std::lock_guard lock(inside_);
    std::size_t got = 0;
    // The program's own use of OpenSSL may have left errors, which would be taken for this read's.
    if (ERR_peek_error() != 0) ERR_clear_error();
    in_.in_use = true;
    const int result = SSL_read_ex(ssl_.get(), bytes.data(), bytes.size(), &got);
    in_.in_use = false;
    decrypted_left_ = result == 1 && SSL_pending(ssl_.get()) > 0;
    if (result == 1) return got;
    if (SSL_get_error(ssl_.get(), result) != SSL_ERROR_WANT_READ || in_.first != in_.last)
      fail("the connection's bytes were damaged");
  }
  return 0;
}

void tls::handshake(const wait_limit& limit) {
  while (!try_handshake()) limit.wait(socket(), has_queued() ? POLLOUT : POLLIN);
}

void tls::send(std::span<const std::byte> bytes, const wait_limit& limit) {
  seal(bytes);
  while (!push()) limit.wait(socket(), POLLOUT);
}

void tls::receive(std::span<std::byte> bytes, const wait_limit& limit) {
  while (!bytes.empty()) {
    const std::size_t got = open(bytes);
    if (got == 0) limit.wait(socket(), POLLIN);
    bytes = bytes.subspan(got);
  }
}

secret tls::derive_secret() const {
  constexpr std::string_view label = "EXPERIMENTAL yoke worker";
  secret derived{};
  if (SSL_export_keying_material(ssl_.get(), derived.data(), derived.size(), label.data(), label.size(),
                                 nullptr, 0, 0) != 1) {
    fail("cannot derive a secret");
  }
  return derived;
}

}  // namespace yoke::remote
