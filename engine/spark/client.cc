#include "engine/spark/client.h"

#include <connect.pb.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/sync_stream.h>

#include "base/encoding.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "engine/spark/relation.h"
#include "outbound/http_client.h"

namespace carbon::engine::spark {
namespace {

namespace wire = ::spark::connect;
using grpc::internal::RpcMethod;
using namespace std::chrono_literals;

constexpr auto connect_timeout = 5s;
constexpr auto call_timeout = 60s;
constexpr int max_batch_bytes = 256 * mib;
/// gRPC's servers drop a client that pings more often than they allow; Spark's allows one in five minutes.
constexpr int ping_interval_ms = 310'000;

Failure failure_of(const grpc::Status& status, std::string_view address) {
  const std::string& message = status.error_message();
  if (message.starts_with("[INVALID_HANDLE.SESSION_")) return gone("{}", message);
  switch (status.error_code()) {
    case grpc::UNAUTHENTICATED:
      return unavailable("The Spark Connect server at {} refuses the token in spark_url", address);
    case grpc::UNAVAILABLE:
    case grpc::DEADLINE_EXCEEDED: return unavailable("The Spark Connect server at {} was lost: {}", address, message);
    default: return unprocessable("{}", message);
  }
}

}  // namespace

Result<std::shared_ptr<Client>> Client::connect(std::string_view url, std::string session) {
  auto client = std::make_shared<Client>();
  client->session_ = std::move(session);
  const std::vector<std::string_view> parts = split(url, ';');
  client->address_ = split(parts.front(), '/').at(2);
  auto credentials = grpc::InsecureChannelCredentials();
  for (const std::string_view option : std::span(parts).subspan(1)) {
    if (option.starts_with("token=")) client->token_ = percent_decode(option.substr(6), Plus::literal).value_or("");
    if (!equal_ignoring_case(option, "use_ssl=true")) continue;
    CARBON_ASSIGN(const std::string roots, read_file(outbound::system_certificates().value_or("")));
    credentials = grpc::SslCredentials({.pem_root_certs = roots});
  }
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(max_batch_bytes);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, ping_interval_ms);
  arguments.SetInt(GRPC_ARG_CLIENT_IDLE_TIMEOUT_MS, INT32_MAX);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // An error's details come as metadata, with a stack trace.
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 4 * mib);
  client->channel_ = grpc::CreateCustomChannel(client->address_, credentials, arguments);

  const auto deadline = std::chrono::system_clock::now() + connect_timeout;
  for (auto state = client->channel_->GetState(true); state != GRPC_CHANNEL_READY;
       state = client->channel_->GetState(true)) {
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !client->channel_->WaitForStateChange(state, deadline)) {
      return unavailable("No Spark Connect server answers at {}", client->address_);
    }
  }
  return client;
}

bool Client::is_connected() const { return channel_->GetState(false) == GRPC_CHANNEL_READY; }

void Client::sign(grpc::ClientContext& context) const {
  if (!token_.empty()) context.AddMetadata("authorization", "Bearer " + token_);
}

template <class Request>
Result<void> Client::call(const char* method, Request request) const {
  request.set_session(session_);
  request.mutable_user()->set_id("carbon");
  grpc::ClientContext context;
  sign(context);
  context.set_deadline(std::chrono::system_clock::now() + call_timeout);
  wire::Ignored answer;
  const grpc::Status status = grpc::internal::BlockingUnaryCall(
      channel_.get(), RpcMethod(method, RpcMethod::NORMAL_RPC), &context, request, &answer);
  if (!status.ok()) return failure_of(status, address_);
  return {};
}

Result<void> Client::configure(const Properties& settings) {
  wire::Configure request;
  if (!server_session_.empty()) request.set_server_session(server_session_);
  for (const auto& [key, value] : settings) {
    wire::Configure::Pair& pair = *request.mutable_operation()->mutable_set()->add_pairs();
    pair.set_key(key);
    pair.set_value(value);
  }
  return call("/spark.connect.SparkConnectService/Config", std::move(request));
}

Result<void> Client::execute(const sql::Query& query, const Take& take) {
  wire::Execute request;
  request.set_session(session_);
  request.mutable_user()->set_id("carbon");
  if (!server_session_.empty()) request.set_server_session(server_session_);
  CARBON_ASSIGN(*request.mutable_plan()->mutable_root(), relation_of(query));
  grpc::ClientContext context;
  sign(context);
  const RpcMethod method("/spark.connect.SparkConnectService/ExecutePlan", RpcMethod::SERVER_STREAMING);
  const std::unique_ptr<grpc::ClientReader<wire::Executed>> reader(
      grpc::internal::ClientReaderFactory<wire::Executed>::Create(channel_.get(), method, &context, request));
  Result<bool> wants_more = true;
  for (wire::Executed answer; wants_more.value_or(false) && reader->Read(&answer);) {
    if (server_session_.empty()) server_session_ = answer.server_session();
    if (answer.has_batch()) wants_more = take(std::move(*answer.mutable_batch()->mutable_arrow_stream()));
  }
  if (!wants_more.value_or(false)) {
    // Dropping the stream would leave the job running.
    context.TryCancel();
    interrupt();
    return wants_more.transform([](bool) {});
  }
  if (const grpc::Status status = reader->Finish(); !status.ok()) return failure_of(status, address_);
  return {};
}

void Client::interrupt() const {
  wire::End all;
  all.set_scope(1);
  std::ignore = call("/spark.connect.SparkConnectService/Interrupt", all);
}

void Client::release() const {
  interrupt();
  std::ignore = call("/spark.connect.SparkConnectService/ReleaseSession", wire::End());
}

}  // namespace carbon::engine::spark
