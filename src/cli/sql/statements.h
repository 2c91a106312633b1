#pragma once

#include "cli/client.h"

namespace carbon::cli {

/// Sends the request and waits for the statement's end. Gives the last answer if it succeeded, and else its error.
/// Ctrl-C cancels it meanwhile.
Result<json::Value> run_statement(const Client& client, json::Object request,
                                  std::string_view route = "/sql/statements");
/// On standard error: the notes of its result, and what befell it after its write.
void print_remarks(const json::Value& answer);

std::string statement_path(const Client& client, std::string_view id);

}  // namespace carbon::cli
