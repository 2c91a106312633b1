#include "api/s3/call.h"

#include "base/limits.h"

namespace carbon::api::s3 {
namespace {

/// Room for 10,000 parts with their checksums, or 1,000 keys of the greatest length.
constexpr std::size_t max_xml_bytes = 4 * mib;

auto xml_too_long() { return message_too_long("An XML body may have at most {} bytes", max_xml_bytes); }

class CheckedSink final : public http::Sink {
 public:
  CheckedSink(const Call& call, Payload payload, std::unique_ptr<Receiver> receiver)
      : clock_(call.clock),
        expires_at_ms_(call.client.expires_at_ms),
        payload_(std::move(payload)),
        receiver_(std::move(receiver)) {}

  std::optional<http::Response> write(std::string_view piece) override {
    const auto taken = payload_.decode(piece).and_then([&](std::string_view data) { return receiver_->take(data); });
    if (taken) return std::nullopt;
    return fault_response(taken.error());
  }

  http::Response finish() override {
    // A body can be held back for any time, and by then the location may be another table's.
    if (const auto alive = check_alive(expires_at_ms_, clock_.now_ms()); !alive) return fault_response(alive.error());
    auto response = payload_.finish().and_then([&](const std::string& md5) { return receiver_->finish(md5); });
    // SDKs copy a part's checksum from here into the list of parts.
    if (const auto& checksum = payload_.checksum(); response && checksum) {
      response->add_header(checksum->header, *checksum->value);
    }
    return response_or_fault(std::move(response));
  }

 private:
  const Clock& clock_;
  std::int64_t expires_at_ms_;
  Payload payload_;
  std::unique_ptr<Receiver> receiver_;
};

class XmlReceiver final : public Receiver {
 public:
  explicit XmlReceiver(std::move_only_function<Outcome<http::Response>(std::string_view)> run) : run_(std::move(run)) {}

  Outcome<void> take(std::string_view data) override {
    if (body_.size() + data.size() > max_xml_bytes) return xml_too_long();
    body_ += data;
    return {};
  }

  Outcome<http::Response> finish(const std::string&) override { return run_(body_); }

 private:
  std::move_only_function<Outcome<http::Response>(std::string_view)> run_;
  std::string body_;
};

http::Response busy_response() { return fault_response(slow_down("Too many requests are waiting; try again").error()); }

}  // namespace

Outcome<http::Reply> Call::on_worker(std::move_only_function<Outcome<http::Response>()> run) const {
  if (request.content_length.value_or(0) > 0) return invalid_request("This call takes no body");
  return http::Work{.pool = http::Pool::store,
                    .lane = client.scope.tenant,
                    .run = [moved = std::move(run)]() mutable { return response_or_fault(moved()); },
                    .when_busy = busy_response};
}

Outcome<http::Reply> Call::receive(std::optional<ChecksumClaim> checksum, std::unique_ptr<Receiver> receiver) const {
  CARBON_S3_ASSIGN(Payload payload, Payload::of(request, client.signatures, std::move(checksum)));
  return http::Upload{.lane = client.scope.tenant,
                      .sink = std::make_unique<CheckedSink>(*this, std::move(payload), std::move(receiver)),
                      .when_busy = busy_response};
}

Outcome<http::Reply> Call::receive_xml(std::optional<ChecksumClaim> checksum,
                                       std::move_only_function<Outcome<http::Response>(std::string_view)> run) const {
  if (request.content_length.value_or(0) > max_xml_bytes) return xml_too_long();
  return receive(std::move(checksum), std::make_unique<XmlReceiver>(std::move(run)));
}

}  // namespace carbon::api::s3
