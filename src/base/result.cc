#include "base/result.h"

namespace carbon {

Failure vfail(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  return Failure(Error{.kind = kind, .message = fmt::vformat(format, args)});
}

}  // namespace carbon
