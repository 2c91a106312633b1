#pragma once

#include <boost/beast/http/basic_parser.hpp>

#include <string>
#include <vector>

#include "http/message.h"

namespace carbon::http {

/// Beast's parser, filling a Request without a copy of each header. One parser reads one request.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  /// The request points into `head`, whose capacity is reused from one request to the next. Body bytes are appended
  /// to `request.body`.
  RequestParser(Request& request, std::string& head) : request_(request), head_(head) {
    head_.clear();
    request_.headers.clear();
    request_.parameters.clear();
    request_.body = std::string();
  }

 private:
  using ErrorCode = boost::beast::error_code;
  using Text = boost::beast::string_view;

  // Until the headers end, `head_` holds the method, the target and each name and value, each ending in a line feed,
  // which Beast has made sure that none contains.
  void keep(Text text) { head_.append(text.data(), text.size()).push_back('\n'); }

  void on_request_impl(boost::beast::http::verb, Text method, Text target, int, ErrorCode&) override {
    keep(method);
    keep(target);
  }

  void on_field_impl(boost::beast::http::field, Text name, Text value, ErrorCode&) override {
    keep(name);
    keep(value);
  }

  void on_header_impl(ErrorCode&) override {
    std::string_view rest = head_;
    const auto next = [&rest] {
      const std::string_view piece = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(piece.size() + 1);
      return piece;
    };
    request_.method = next();
    const std::string_view target = next();
    request_.path = target.substr(0, target.find('?'));
    request_.query = target.substr(std::min(request_.path.size() + 1, target.size()));
    while (!rest.empty()) request_.headers.push_back({.name = next(), .value = next()});
    request_.content_length = chunked() ? std::nullopt : std::optional(content_length().value_or(0));
  }

  std::size_t on_body_impl(Text body, ErrorCode&) override {
    request_.body.append(body.data(), body.size());
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text body, ErrorCode& error) override {
    return on_body_impl(body, error);
  }

  void on_response_impl(int, Text, int, ErrorCode&) override {}
  void on_trailer_field_impl(boost::beast::http::field, Text, Text, ErrorCode&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, ErrorCode&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, ErrorCode&) override {}
  void on_finish_impl(ErrorCode&) override {}

  Request& request_;
  std::string& head_;
};

}  // namespace carbon::http
