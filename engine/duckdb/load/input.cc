#include "engine/duckdb/load/input.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <iconv.h>

#include "base/text.h"
#include "engine/results/arrow_result.h"
#include "engine/session.h"
#include "outbound/http_client.h"

namespace carbon::engine::duck {
namespace {

constexpr std::int64_t text_piece_bytes = 2 * mib;

// NOLINTNEXTLINE(misc-multiple-inheritance): it is Arrow's class that has two bases
class InputBytes final : public arrow::io::InputStream {
 public:
  explicit InputBytes(const Input& input) : input_(input) {}

  Result<void> outcome;  ///< with its kind, which Arrow's status would lose

  arrow::Result<std::int64_t> Read(std::int64_t bytes, void* out) override {
    if (taken_ == piece_.size()) {
      piece_.resize(static_cast<std::size_t>(std::min(text_piece_bytes, input_.file.bytes - at_)));
      outcome = input_.read(static_cast<std::uint64_t>(at_), piece_);
      if (!outcome) return arrow::Status::IOError(outcome.error().message);
      taken_ = 0;
    }
    const std::size_t count = piece_.copy(static_cast<char*>(out), static_cast<std::size_t>(bytes), taken_);
    taken_ += count;
    at_ += static_cast<std::int64_t>(count);
    return count;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t bytes) override {
    std::string piece(static_cast<std::size_t>(bytes), '\0');
    const arrow::Result<std::int64_t> count = Read(bytes, piece.data());
    if (!count.ok()) return count.status();
    piece.resize(static_cast<std::size_t>(*count));
    return arrow::Buffer::FromString(std::move(piece));
  }
  arrow::Result<std::int64_t> Tell() const override { return at_; }
  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }

 private:
  const Input& input_;
  std::int64_t at_ = 0;
  std::string piece_;
  std::size_t taken_ = 0;
};

Result<Pieces> decompressed(const Input& input, const std::string& compression) {
  const auto bytes = std::make_shared<InputBytes>(input);
  std::shared_ptr<arrow::io::InputStream> stream = bytes;
  std::unique_ptr<arrow::util::Codec> codec;
  if (!compression.empty()) {
    CARBON_ASSIGN(const auto kind, from_arrow(arrow::util::Codec::GetCompressionType(compression)));
    CARBON_ASSIGN(codec, from_arrow(arrow::util::Codec::Create(kind)));
    CARBON_ASSIGN(stream, from_arrow(arrow::io::CompressedInputStream::Make(codec.get(), bytes)));
  }
  return [bytes, stream, compression, owned = std::move(codec)] -> Result<std::string> {
    const auto piece = stream->Read(text_piece_bytes);
    CARBON_TRY(bytes->outcome);
    if (!piece.ok())
      return bad_request("It is cut off, damaged, or not compressed with {}: {}", compression,
                         piece.status().message());
    return (*piece)->ToString();
  };
}

Result<Pieces> as_utf8(Pieces pieces, const std::string& encoding) {
  iconv_t opened = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return bad_request("There is no encoding {}", encoding);
  // A piece can end inside a character.
  return [next = std::move(pieces), encoding, converter = std::shared_ptr<void>(opened, &::iconv_close),
          rest = std::string()] mutable -> Result<std::string> {
    std::string text;
    while (text.empty()) {
      CARBON_ASSIGN(const std::string piece, next());
      if (piece.empty() && rest.empty()) break;
      rest += piece;
      text.resize(4 * rest.size());
      char* from = rest.data();
      char* to = text.data();
      std::size_t unread = rest.size();
      std::size_t room = text.size();
      if (::iconv(converter.get(), &from, &unread, &to, &room) == SIZE_MAX && (errno != EINVAL || piece.empty()))
        return bad_request("It is not in the encoding {}", encoding);
      rest.erase(0, rest.size() - unread);
      text.resize(text.size() - room);
    }
    return text;
  };
}

Pieces with_one_line_end(Pieces pieces) {
  return [next = std::move(pieces), last = '\0'] mutable -> Result<std::string> {
    std::string text;
    while (text.empty()) {
      CARBON_ASSIGN(const std::string piece, next());
      if (piece.empty()) break;
      for (const char c : piece) {
        if (std::exchange(last, c) != '\r' || c != '\n') text += c == '\r' ? '\n' : c;
      }
    }
    return text;
  };
}

}  // namespace

Result<void> Input::read(std::uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    std::size_t count = 0;
    const auto take = [&](std::string_view bytes) {
      count += bytes.copy(out.data() + count, out.size() - count);
      return true;
    };
    CARBON_ASSIGN(
        const outbound::Response response,
        outbound::send(
            {.method = "POST",
             .url = setup_.engine_url + "/files",
             .headers = {"Authorization: Bearer " + setup_.token, "Content-Type: application/json", "Expect:"},
             .body = json::serialize(json::Object{{"ticket", file.ticket}, {"offset", offset}, {"bytes", out.size()}}),
             .timeout = {},
             .on_body = take,
             .refuses = nullptr}));
    if (response.status != 200) {
      CARBON_ASSIGN(const json::Value body, json::parse_stored(response.body));
      return Failure({kind_of_status(response.status), std::string(body.at_pointer("/error/message").as_string())});
    }
    on_read_(count);
    offset += count;
    out = out.subspan(count);
  }
  return {};
}

Result<Pieces> open_text(const Input& input, const Decoding& decoding, std::uint64_t start) {
  CARBON_ASSIGN(Pieces pieces, decompressed(input, decoding.compression));
  if (!decoding.encoding.empty()) {
    CARBON_ASSIGN(pieces, as_utf8(std::move(pieces), decoding.encoding));
  }
  if (decoding.unifies_line_ends) pieces = with_one_line_end(std::move(pieces));
  return [next = std::move(pieces), left = start] mutable -> Result<std::string> {
    while (true) {
      CARBON_ASSIGN(std::string piece, next());
      if (piece.empty() || piece.size() > left) return std::move(piece.erase(0, std::exchange(left, 0)));
      left -= piece.size();
    }
  };
}

Pieces pieces_of(std::string text) {
  return [rest = std::move(text)] mutable -> Result<std::string> { return std::exchange(rest, {}); };
}

}  // namespace carbon::engine::duck
